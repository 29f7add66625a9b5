import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/browser";

// The limits only end a hang: a proof on a busy machine takes a minute.
export default defineConfig({
  testDir: "tests",
  // The tests share one chain, and some compare heights.
  workers: 1,
  timeout: 600_000,
  expect: { timeout: 120_000 },
  reporter: "list",
  use: { launchOptions: launchOptions(), screenshot: "only-on-failure" },
  // With DEMO_CHAIN, DEMO_DETECTOR and DEMO_PAGE set, the tests use a demo that is already running.
  webServer: process.env.DEMO_PAGE
    ? undefined
    : {
        command: "exec bash ../../scripts/demo-web.sh",
        env: { DEMO_ROWS: "4096", DEMO_PORT: "0", DEMO_MINE_MS: "0" },
        // Playwright puts each named group in the environment, in upper case.
        wait: {
          stdout:
            /Demo chain +(?<demo_chain>\S+)\s+Detector +(?<demo_detector>\S+)\s+Web wallet +(?<demo_page>\S+)\s/,
        },
        timeout: 1_800_000,
        gracefulShutdown: { signal: "SIGTERM", timeout: 30_000 },
      },
});
