import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target/", "reference/", "**/dist/", "**/generated/"]),
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.strict] },
  {
    files: ["sdk-bridge/ts/**", "sdk-wasm/ts/**"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: "sdk-wasm/tsconfig.json" } },
  },
);
