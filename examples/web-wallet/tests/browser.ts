import type { LaunchOptions } from "@playwright/test";

/** The system's Chromium, which scripts/test-web.sh finds, kept off the network. */
export function launchOptions(...args: string[]): LaunchOptions {
  return {
    executablePath: process.env.CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      ...args,
    ],
  };
}
