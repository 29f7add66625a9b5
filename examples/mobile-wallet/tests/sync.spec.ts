import { expect } from "@playwright/test";
import { paymentUri, removeClueKey } from "zcash-omr";

import { demoChain } from "../../../tests/support/chain.mjs";
import { startServices } from "../../../tests/support/services.mjs";
import { test, ZEC } from "./phone";
import { relay } from "./servers";

/** The SDK gives a large request two minutes, and the user must not wait for that. */
const SOON = { timeout: 40_000 };

test("a previewed payment is spendable while the scan waits, and the wait is told", async ({
  user,
  demo,
}) => {
  const { app, address } = await user();
  await app.holds("0");
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  await app.page.route("**/GetBlockRange", (route) => held.then(() => route.continue()));
  await demo.pay(address, ZEC / 2n);

  await expect(app.part("spendable")).toHaveText("Not final · 0.5 ZEC spendable");
  await expect(app.page.getByRole("progressbar", { name: "Preview" })).toContainText("100%");
  await expect(app.page.getByRole("progressbar", { name: "Scan" })).toContainText(/\D0%/);
  await app.shoot("preview");
  await expect(app.status).toHaveText("Waiting for a server that is slow to answer", SOON);
  release();
  await app.holds("0.5");
  await expect(app.status).toHaveText(/^Scanned through height \d+$/);
});

test("a detector that hangs or is down is named, and the saved history shows", async ({
  user,
  demo,
}) => {
  const detector = await relay(demo.detector);
  try {
    const { app, address } = await user({ detector: detector.url });
    await demo.pay(await removeClueKey(address), 2n * ZEC);
    await app.holds("2");

    detector.set("hung");
    await expect(app.alert).toContainText("The detector is not answering", SOON);
    await expect(app.status).not.toHaveText(/^Scanned/);
    await app.shoot("detector-hung");

    detector.set("down");
    await demo.pay(address, 10n * ZEC);
    await app.page.reload();
    await expect(app.alert).toContainText("The detector is not answering");
    await expect(app.part("entry")).toHaveText([/^Received\+2 ZEC/]);

    detector.set("up");
    await expect(app.part("entry")).toHaveText([/^Received\+10 ZEC/, /^Received\+2 ZEC/]);
    await expect(app.alert).toHaveCount(0);
  } finally {
    detector.close();
  }
});

test("a second operator is used, and named when it is down", async ({ user, demo }) => {
  // A detector serves a light-wallet server's calls too.
  const lightwalletd = await relay(demo.detector);
  try {
    const { app } = await user({ lightwalletd: lightwalletd.url });
    await app.holds("0");
    lightwalletd.set("down");
    await expect(app.alert).toContainText("The light-wallet server is not answering");
  } finally {
    lightwalletd.close();
  }
});

test("an unknown memo differs from none, and is downloaded when asked", async ({ user, demo }) => {
  const detector = await relay(demo.detector);
  try {
    const { app, address: full } = await user({ detector: detector.url });
    const address = await removeClueKey(full);
    await app.holds("0");
    detector.set("down");
    await expect(app.alert).toContainText("The detector is not answering");
    // A private fetch holds 128 memos, of the largest payments.
    const uri = await paymentUri(Array.from({ length: 128 }, () => ({ address, amount: 2n })));
    const { pczt } = await demo.rpc("demo_draft", { uri, carrier: "none" });
    await demo.rpc("demo_sendUnproved", pczt);
    await demo.pay(address, 1n, { memo: "Smallest" });
    detector.set("up");

    await app.holds("0.00000257");
    const entries = app.part("entry");
    await expect(entries.first()).toHaveText(/^Received\+0\.00000001 ZECMemo unknown/);
    await expect(entries.last()).not.toContainText("Memo unknown");
    await app.shoot("unknown-memo");
    await app.press("Download the memos");
    await expect(entries.first()).toHaveText(/^Received\+0\.00000001 ZECSmallest/);
    await expect(app.alert).toHaveCount(0);
  } finally {
    detector.close();
  }
});

test("another chain erases nothing until the user says so", async ({ user, demo }) => {
  const [other, detector] = [await startServices(), await relay(demo.detector)];
  try {
    const { app, address } = await user({ detector: detector.url });
    const { height } = await demo.pay(address, ZEC);
    await app.holds("1");

    await demoChain(other).pay(address, 3n * ZEC);
    await demoChain(other).mine(height);
    detector.leadTo(other.detectorUrl);
    await expect(app.alert).toContainText("The servers are on another chain");
    await expect(app.part("total")).toHaveText("1 ZEC");
    await app.press("Servers", "Connect");
    await expect(app.alert).toContainText("follows another chain than this demo chain");
    await app.press("Back", "Scan this one");
    await app.holds("3");
  } finally {
    detector.close();
    await other.stop();
  }
});
