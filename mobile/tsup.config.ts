import { defineConfig } from "tsup";

export default defineConfig({
  entry: { index: "ts/index.ts", web: "ts/web.ts", react: "ts/react/index.ts" },
  format: "esm",
  target: "es2020",
  platform: "neutral",
  // The hooks import the package by its name, so that the app's bundler picks the platform's core.
  external: ["react-native-zcash-omr", "zcash-omr"],
  splitting: false,
  dts: { entry: { index: "ts/index.ts", react: "ts/react/index.ts" } },
  clean: true,
});
