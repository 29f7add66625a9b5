/** The running demo, and the fixtures that put a wallet on it. */

import { test as base, expect, type BrowserContext } from "@playwright/test";
import { demoChain } from "../../../tests/support/chain.mjs";
import { WalletPage } from "./wallet-page";

export const ZEC = 100_000_000n;
export const PHONE = { width: 375, height: 667 };

export function demoUrl(server: "PAGE" | "CHAIN" | "DETECTOR"): string {
  const url = process.env[`DEMO_${server}`];
  if (!url) throw new Error(`DEMO_${server} is not set: run scripts/test-web.sh`);
  return url;
}

export type Chain = ReturnType<typeof demoChain>;

interface Fixtures {
  chain: Chain;
  /** The app, with nothing stored. */
  app: WalletPage;
  /** The app, open on a new wallet. */
  wallet: WalletPage;
  /** Another user's, in a browser profile of its own. */
  other: WalletPage;
}

/** Fails the test on an uncaught error, or on a request to anything but the demo. */
async function withApp(
  context: BrowserContext,
  chain: Chain,
  use: (app: WalletPage) => Promise<void>,
): Promise<void> {
  const origins = (["PAGE", "CHAIN", "DETECTOR"] as const).map((s) => new URL(demoUrl(s)).origin);
  const problems: string[] = [];
  context.on("weberror", (error) => problems.push(error.error().message));
  context.on("request", (request) => {
    if (!origins.includes(new URL(request.url()).origin)) problems.push(request.url());
  });
  const app = new WalletPage(await context.newPage(), chain);
  await app.page.goto(demoUrl("PAGE"));
  await use(app);
  expect(problems).toEqual([]);
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern.
  chain: async ({}, use) => {
    const urls = { rpcUrl: demoUrl("CHAIN"), detectorUrl: demoUrl("DETECTOR") };
    const chain = demoChain({ ...urls, secondUrl: undefined });
    await use(chain);
    await chain.resumeMining();
  },
  app: ({ context, chain }, use) => withApp(context, chain, use),
  wallet: async ({ app }, use) => use(await app.restoreNew()),
  other: async ({ browser, chain }, use) => {
    const context = await browser.newContext();
    await withApp(context, chain, async (app) => use(await app.restoreNew()));
    await context.close();
  },
});
