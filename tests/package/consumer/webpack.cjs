// Bundles the page with webpack's defaults.

const { copyFileSync } = require("node:fs");
const { resolve } = require("node:path");

const webpack = require("webpack");

const output = { path: resolve("webpack-dist"), filename: "page.mjs" };
// The embedded WASM is over the size at which webpack gives a hint.
const config = { mode: "production", entry: "./page.mjs", output, performance: false };

webpack(config, (error, stats) => {
  if (error) throw error;
  if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString());
  copyFileSync("index.html", resolve(output.path, "index.html"));
});
