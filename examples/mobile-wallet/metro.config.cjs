const { getDefaultConfig } = require("expo/metro-config");

const config = getDefaultConfig(__dirname);
// The web build serves zxing's WebAssembly itself.
config.resolver.assetExts.push("wasm");

module.exports = config;
