// The repository's rules, with those that need the app's packages. Run it from the repository's root.

import hooks from "eslint-plugin-react-hooks";

import repository from "../../eslint.config.js";

export default [...repository, { ...hooks.configs.flat.recommended, ignores: ["**/test*/**"] }];
