import { defineConfig } from "tsup";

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
  // The hooks import the package by its name, so that the app's bundler picks the platform's core.
  external: ["react-native-zcash-omr", "zcash-omr"],
  // The entry points share one copy of the bindings.
  splitting: true,
  dts: {
    entry: { index: "ts/index.ts", directory: "ts/directory.ts", react: "ts/react/index.ts" },
  },
  clean: true,
});
