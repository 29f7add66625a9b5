import { readFileSync } from "node:fs";

import { defineConfig } from "tsup";

export default defineConfig({
  entry: ["ts/index.ts", "ts/node.ts"],
  format: ["esm", "cjs"],
  target: "es2020",
  platform: "neutral",
  external: [/^node:/],
  removeNodeProtocol: false,
  splitting: false,
  dts: true,
  clean: true,
  inject: ["ts/text-codec.ts"],
  define: { WASM_BASE64: JSON.stringify(readFileSync("generated/core_bg.wasm", "base64")) },
});
