// The rules that need types, and so React Native and the generated bindings. `npm run lint` has neither.

import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

import base from "../eslint.config.js";

export default defineConfig(base, {
  files: ["mobile/{spec,ts}/**/*.{ts,tsx}"],
  extends: [typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { project: "mobile/tsconfig.json" } },
});
