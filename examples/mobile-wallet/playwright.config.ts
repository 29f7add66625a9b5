import { defineConfig } from "@playwright/test";

// The limits only end a hang: a proof on a busy machine takes minutes.
export default defineConfig({
  testDir: "tests",
  workers: 1,
  timeout: 900_000,
  expect: { timeout: 90_000 },
  use: { actionTimeout: 90_000 },
  reporter: "list",
});
