import { readFileSync } from "node:fs";

import { defineConfig } from "tsup";

const embed = (name: string): string =>
  JSON.stringify(readFileSync(`generated/${name}_bg.wasm`, "base64"));

export default defineConfig({
  entry: ["ts/index.ts", "ts/directory.ts", "ts/node.ts", "ts/vault.ts"],
  format: ["esm", "cjs"],
  target: "es2020",
  platform: "neutral",
  external: [/^node:/],
  removeNodeProtocol: false,
  splitting: false,
  dts: true,
  clean: true,
  inject: ["ts/text-codec.ts"],
  define: {
    WALLET_WASM: embed("wallet"),
    DIRECTORY_WASM: embed("directory"),
    VAULT_WASM: embed("vault"),
  },
});
