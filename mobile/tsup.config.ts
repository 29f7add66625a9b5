import { readFile, writeFile } from "node:fs/promises";

import { defineConfig, type Options } from "tsup";

import { BRIDGE_LIBRARIES, TEXT_CODEC, licences } from "../sdk-wasm/build/libraries.js";

/** The PNG library makes a `TextDecoder` when it is imported. The bindings keep their native conversions. */
const textCodecForPng: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "text-codec-for-png",
  setup(build) {
    build.onLoad({ filter: /node_modules.(fast-png|iobuffer)\b.*\.js$/ }, async ({ path }) => ({
      contents: `import { TextDecoder } from "${TEXT_CODEC}";\n${await readFile(path, "utf8")}`,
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
  esbuildPlugins: [textCodecForPng],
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
