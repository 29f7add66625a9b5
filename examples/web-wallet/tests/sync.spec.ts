/** The preview, the scan, and servers that fail. */

import { expect } from "@playwright/test";
import { paymentUri, removeClueKey } from "zcash-omr";
import { demoUrl, test, ZEC } from "./demo";
import type { WalletPage } from "./wallet-page";

const toDetector = () => `${demoUrl("DETECTOR")}/**`;

async function cutOff(wallet: WalletPage): Promise<void> {
  await wallet.page.route(toDetector(), (route) => route.abort("connectionrefused"));
  await expect(wallet.alert).toContainText("The detector is not answering");
}

test("a previewed payment can be spent while the scan waits", async ({ wallet, chain }) => {
  const { page } = wallet;
  await cutOff(wallet);
  const { height } = await chain.pay(await wallet.address(), ZEC / 2n);
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route(toDetector(), async (route) => {
    if (route.request().url().endsWith("/GetBlockRange")) await held;
    await route.continue();
  });

  await expect(wallet.fact("Spendable")).toHaveText("0.5 ZEC");
  await expect(wallet.card("Shielded balance")).toContainText("Not final");
  const block = `Block ${String(height)}`;
  await expect(page.getByRole("group", { name: "Preview" })).toContainText(block);
  await expect(page.getByRole("group", { name: "Scan" })).not.toContainText(block);
  await expect(page.getByRole("progressbar", { name: "Preview" })).toHaveJSProperty("value", 1);
  await expect(page.getByRole("progressbar", { name: "Scan" })).toHaveJSProperty("value", 0);
  await expect(wallet.alert).toHaveCount(0);
  await wallet.photograph("preview");
  await wallet.review(await wallet.address(1), "0.25");
  await expect(wallet.fact("Amount")).toHaveText("0.25 ZEC");

  release();
  await wallet.caughtUp();
  await expect(wallet.card("Shielded balance")).not.toContainText("Not final");
});

test("a restart keeps the wallet, which rides out a detector that is down", async ({
  wallet,
  chain,
}) => {
  await wallet.fund(ZEC / 2n, "Before");
  // With no detector, what shows after the restart can only have come from storage.
  await cutOff(wallet);
  await wallet.restart();
  await expect(wallet.activity).toHaveText([/Before/]);
  await expect(wallet.status).toHaveText("Not syncing");

  await chain.pay(await wallet.address(), ZEC / 4n, { memo: "After" });
  await wallet.page.unrouteAll();
  await expect(wallet.activity).toHaveText([/After/, /Before/]);
  await expect(wallet.total).toHaveText("0.75");
  await expect(wallet.alert).toHaveCount(0);
});

test("a hung server shows within seconds", async ({ wallet }) => {
  await wallet.page.route(toDetector(), () => undefined);
  await expect(wallet.status).not.toHaveText("Up to date", { timeout: 12_000 });
  await expect(wallet.alert).toContainText("The detector is not answering", { timeout: 25_000 });
  await wallet.photograph("hung");
  await wallet.page.unrouteAll({ behavior: "ignoreErrors" });
  await expect(wallet.status).toHaveText("Up to date");
});

test("the requests listed are those that the browser made", async ({ app, chain }) => {
  const made: string[] = [];
  app.page.on("request", (request) => {
    const [, path] = request.url().split(demoUrl("DETECTOR"));
    if (path) made.unshift(`${request.method()} ${path}`);
  });
  await app.restoreNew();
  await chain.rpc("demo_mineSynthetic", 10);
  await app.caughtUp();
  await app.press("Privacy");
  await app.photograph("privacy");
  const card = app.card("What the detector saw");
  await expect(async () => {
    expect(await app.fact("Requests").innerText()).toBe(String(made.length));
    const listed = (await card.locator("pre").textContent())?.split("\n");
    expect(listed?.toSorted()).toEqual(made.slice(0, 40).toSorted());
  }).toPass();
  await expect(card.getByRole("row", { name: "encrypted digest" })).toContainText(/\d [kM]B/);
  // A request with no explanation would be listed by its route.
  await expect(card.getByRole("cell", { name: /^\// })).toHaveCount(0);
});

test("an unknown memo differs from none, and is downloaded when asked", async ({
  wallet,
  chain,
}) => {
  await cutOff(wallet);
  const address = await removeClueKey(await wallet.address());
  await chain.pay(address, 1n, { memo: "Smallest" });
  // A private fetch holds 128 memos, of the largest payments.
  const uri = await paymentUri(Array.from({ length: 128 }, () => ({ address, amount: 2n })));
  const { pczt } = await chain.rpc("demo_draft", { uri, carrier: "none" });
  await chain.rpc("demo_sendUnproved", pczt);
  await chain.catchUp();
  await wallet.page.unrouteAll();

  await expect(wallet.activity).toHaveText([/^Received\+0\.00000256/, /^ReceivedMemo unknown/]);
  await wallet.press("Download the memos");
  await expect(wallet.activity.last()).toContainText("Smallest");
  await expect(wallet.page.getByText("Some memos are unknown")).toBeHidden();
});
