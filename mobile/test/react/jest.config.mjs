// The hooks and components under React Native's own preset, with the example app's packages.

import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const modules = here("../../../examples/mobile-wallet/node_modules");

export default {
  preset: `${modules}/@react-native/jest-preset`,
  testMatch: ["<rootDir>/*.test.{ts,tsx}"],
  globalSetup: "./set-up.mjs",
  globalTeardown: "./tear-down.mjs",
  modulePaths: [modules],
  moduleNameMapper: {
    // The package has its own copies of these, and React must be loaded only once.
    "^(react|react-native-svg)($|/.*)": `${modules}/$1$2`,
    // The native core needs a phone or the JSI host. The package's entry for the web has the same API.
    "^react-native-zcash-omr$": `${modules}/react-native-zcash-omr/dist/web.js`,
    // Sources name each other by their compiled names.
    "^(\\.{1,2}/.*)\\.js$": ["$1.js", "$1"],
  },
  transform: {
    "\\.(js|ts|tsx)$": [`${modules}/babel-jest`, { presets: [`${modules}/babel-preset-expo`] }],
  },
  transformIgnorePatterns: [
    "node_modules/(?!@?react-native(-svg|-zcash-omr)?/|expo/virtual/)",
    "/sdk-wasm/dist/",
  ],
  // This only ends a hang.
  testTimeout: 300_000,
};
