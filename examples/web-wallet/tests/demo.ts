/** The running demo, and a page on it with a wallet of its own. */

import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { attachClues, paymentUri, removeClueKey } from "zcash-omr";

export function demoUrl(server: "PAGE" | "CHAIN" | "DETECTOR"): string {
  const url = process.env[`DEMO_${server}`];
  if (!url) throw new Error(`DEMO_${server} is not set: run scripts/test-web.sh`);
  return url;
}

export async function rpc<T>(method: string, ...params: unknown[]): Promise<T> {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await fetch(demoUrl("CHAIN"), { method: "POST", body });
  const { result, error } = (await response.json()) as { result: T; error?: { message: string } };
  if (error) throw new Error(error.message);
  return result;
}

/** Pays an address from outside the page, with a real clue and no proof. Gives the height. */
export async function payUnproved(address: string, amount: bigint, memo: string): Promise<number> {
  const carrier = "shielded";
  const uri = await paymentUri({ address, amount, memo });
  const draft = await rpc<{ pczt: string }>("demo_draft", { uri, carrier });
  const pczt = await attachClues(Buffer.from(draft.pczt, "hex"), [address], { carrier });
  const mined = await rpc<{ height: number }>(
    "demo_sendUnproved",
    Buffer.from(pczt).toString("hex"),
  );
  return mined.height;
}

/** Makes these payments in one transaction, as a wallet that knows nothing of clues would. */
export async function payWithoutClues(
  fullAddress: string,
  payments: { amount: bigint; memo?: string }[],
): Promise<number> {
  const address = await removeClueKey(fullAddress);
  const uri = await paymentUri(payments.map((payment) => ({ address, ...payment })));
  const draft = await rpc<{ pczt: string }>("demo_draft", { uri, carrier: "none" });
  return (await rpc<{ height: number }>("demo_sendUnproved", draft.pczt)).height;
}

export class WalletPage {
  readonly status: Locator;
  readonly history: Locator;
  readonly spendable: Locator;
  readonly clueKey: Locator;
  readonly recipient: Locator;
  readonly amount: Locator;
  readonly memo: Locator;

  constructor(readonly page: Page) {
    this.status = page.locator("#status");
    this.history = page.getByRole("list", { name: "History" }).getByRole("listitem");
    this.spendable = page.locator("#spendable");
    this.clueKey = page.getByRole("switch", { name: "Put the clue key in the address" });
    this.recipient = page.getByLabel("Address or payment request");
    this.amount = page.getByLabel("Amount in ZEC");
    this.memo = page.getByLabel("Memo", { exact: true });
  }

  async open(): Promise<this> {
    await this.page.goto(demoUrl("PAGE"));
    await expect(this.page.locator("#quote-shielded")).toContainText("Fee");
    return this;
  }

  async address(): Promise<string> {
    const address = this.page.locator("#address");
    await expect(address).toHaveText(/^uregtest1/);
    return (await address.textContent()) ?? "";
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).click();
  }

  /** Waits until the wallet has covered the chain's tip. */
  async caughtUp(): Promise<void> {
    const tip = await rpc<number>("getblockcount");
    await expect(this.status).toHaveText(`Scanned through height ${String(tip)}`);
  }
}

/** Stores a seed where the page will look for one. */
async function plantSeed(page: Page, seed: string): Promise<void> {
  await page.goto(new URL("icon.svg", demoUrl("PAGE")).href);
  await page.evaluate(async (text) => {
    const opening = indexedDB.open("web-wallet");
    opening.onupgradeneeded = () =>
      opening.result.createObjectStore("profile").put(new TextEncoder().encode(text), "seed");
    await new Promise((resolve) => (opening.onsuccess = resolve));
  }, seed);
}

/** Every test also fails on an uncaught error, or on a request to anything but the demo. */
export const test = base.extend<{ wallet: WalletPage; seed: string | undefined }>({
  seed: [undefined, { option: true }],
  wallet: async ({ page, context, seed }, use) => {
    const origins = (["PAGE", "CHAIN", "DETECTOR"] as const).map(
      (server) => new URL(demoUrl(server)).origin,
    );
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(error.message));
    context.on("request", (request) => {
      if (!origins.includes(new URL(request.url()).origin)) problems.push(request.url());
    });
    if (seed) await plantSeed(page, seed);
    await use(await new WalletPage(page).open());
    expect(problems).toEqual([]);
  },
});
