import { readFile, writeFile } from "node:fs/promises";

import { defineConfig, type Options } from "tsup";

import { BRIDGE_LIBRARIES, licences } from "../sdk-wasm/build/libraries.js";

/** Drops the `TextDecoder` that fast-png makes on import, for reading images. Hermes may have no such class. */
const noPngDecoder: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "no-png-decoder",
  setup(build) {
    build.onLoad({ filter: /fast-png.lib.helpers.text\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace("new TextDecoder", "/* @__PURE__ */ $&"),
    }));
  },
};

export default defineConfig({
  entry: {
    index: "ts/index.ts",
    web: "ts/web.ts",
    react: "ts/react/index.ts",
    directory: "ts/directory.ts",
    "directory-web": "ts/directory-web.ts",
  },
  format: "esm",
  target: "es2020",
  platform: "neutral",
  esbuildPlugins: [noPngDecoder],
  // The hooks import the package by its name, so that the app's bundler picks the platform's core.
  external: ["react-native-zcash-omr", "zcash-omr"],
  // The entry points share one copy of the bindings.
  splitting: true,
  dts: {
    entry: { index: "ts/index.ts", directory: "ts/directory.ts", react: "ts/react/index.ts" },
  },
  clean: true,
  onSuccess: () => writeFile("dist/THIRD-PARTY-LICENSES", licences(BRIDGE_LIBRARIES)),
});
