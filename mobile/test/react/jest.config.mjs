// The hooks and components under React Native's own preset, with the example app's packages.

import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const modules = here("../../../examples/mobile-wallet/node_modules");

export default {
  preset: `${modules}/@react-native/jest-preset`,
  testMatch: ["<rootDir>/*.test.{ts,tsx}"],
  globalSetup: "./start-services.mjs",
  globalTeardown: "./stop-services.mjs",
  modulePaths: [modules],
  moduleNameMapper: {
    // The package has its own copies of these, and React must be loaded only once.
    "^(react|react-native-svg)($|/.*)": `${modules}/$1$2`,
    // Sources name each other by their compiled names.
    "^(\\.{1,2}/.*)\\.js$": ["$1.js", "$1"],
  },
  transform: {
    "\\.(js|ts|tsx)$": [`${modules}/babel-jest`, { presets: [`${modules}/babel-preset-expo`] }],
  },
  transformIgnorePatterns: ["node_modules/(?!@?react-native(-svg)?/)", "/sdk-wasm/dist/"],
  // This only ends a hang.
  testTimeout: 300_000,
};
