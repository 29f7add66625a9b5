export default {
  roots: ["sdk-wasm/test"],
  testMatch: ["**/*.test.mjs"],
  transform: {},
  testTimeout: 600_000,
};
