import { defineConfig } from "@playwright/test";

// The limits only end a hang: a proof on a busy machine takes a minute.
export default defineConfig({
  testDir: "tests",
  workers: 1,
  timeout: 600_000,
  expect: { timeout: 180_000 },
  reporter: "list",
});
