/** A proof takes most of a minute here, so one real payment meets every mishap in turn. */

import { expect } from "@playwright/test";

import { test, ZEC } from "./phone";

const BROADCAST = "**/SendTransaction";
const MEMO = "Lunch at the café";

test.use({ hasCamera: true });

test("a payment is made once through a cancel, a lost reply and a restart, and follows a reorg", async ({
  user,
  demo,
  film,
}) => {
  const [{ app: payer, address }, { app: payee }] = [await user(), await user()];
  // With two notes, nothing but the app and the SDK stands in the way of paying twice.
  await demo.pay(address, 2n * ZEC, { memo: "Rent for the garage" });
  await demo.pay(address, 2n * ZEC, { memo: "Train tickets" });
  await payer.holds("4");
  await payee.press("Receive", "Set amount");
  await payee.field("Amount in ZEC").fill("1.25");
  await expect(payee.part("asked")).toHaveText("1.25 ZEC");
  await payee.shoot("receive-amount");
  await film(await payee.photographCode());
  await payee.press("Back");

  await test.step("a cancelled send leaves nothing", async () => {
    await payer.press("Send", "Scan a code");
    await expect(payer.part("payee")).toContainText(/^1\.25 ZEC.*with a clue key/);
    await payer.field("Memo").fill(MEMO);
    await payer.shoot("send");
    await payer.press("Review");
    await expect(payer.fact("Fee")).toHaveText("Fee0.00015 ZEC");
    await payer.shoot("review", "desktop");
    await payer.press("Send 1.25 ZEC");
    await expect(payer.part("step")).toHaveText("Making the proof");
    await payer.shoot("sending");
    await payer.press("Cancel");
    await expect(payer.button("Send 1.25 ZEC")).toBeEnabled();
    await expect(payer.alert).toHaveCount(0);
    expect(await demo.mempool()).toEqual([]);
  });

  const txid = await test.step("two taps and a lost reply make one pending payment", async () => {
    await demo.holdMining();
    await payer.page.route(BROADCAST, (route) => route.fetch().then(() => route.abort()));
    await payer.button("Send 1.25 ZEC").evaluate((button: HTMLElement) => {
      button.click();
      button.click();
    });
    await expect(payer.part("standing")).toContainText(/^Pending−1\.25015 ZEC.*do not pay again/, {
      timeout: 600_000,
    });
    await expect(payer.fact("Fee")).toHaveText("Fee0.00015 ZEC");
    await payer.shoot("pending");
    await payer.press("Copy ID");
    const id = await payer.page.evaluate(() => navigator.clipboard.readText());
    expect(await demo.mempool()).toEqual([id]);

    await expect(payee.part("entry")).toHaveText([/^Unconfirmed\+1\.25 ZEC/]);
    await expect(payee.part("balance")).toContainText("1.25 ZEC more is on its way");
    await expect(payee.part("total")).toHaveText("0 ZEC");
    await payee.shoot("unconfirmed");
    return id;
  });

  await test.step("after a restart it shows, is sent again, and a repeat is warned of", async () => {
    await payer.page.unrouteAll({ behavior: "wait" });
    await payer.page.route(BROADCAST, (route) => route.abort());
    await demo.drop(txid);
    await payer.page.reload();
    await expect(payer.part("entry").first()).toHaveText(/^Pending−1\.25015 ZEC/);
    await expect(payer.part("total")).toHaveText("2.74985 ZEC");
    await expect(payer.part("spendable")).toHaveText("2 ZEC spendable");
    await payer.shoot("home-pending", "desktop");
    await payer.page.unroute(BROADCAST);
    await expect.poll(() => demo.mempool()).toEqual([txid]);

    await payer.press("Send", "Scan a code", "Review");
    await expect(payer.alert).toContainText("That payment is still pending");
    await expect(payer.alert).toBeInViewport({ ratio: 1 });
    await payer.shoot("repeat");
    // This also ends the making of a proving key, which would slow what follows.
    await payer.page.reload();
  });

  await test.step("once mined, both have it", async () => {
    await demo.mine();
    await payer.holds("2.74985");
    await payer.shoot("home");
    await payer.part("entry").first().click();
    await expect(payer.part("standing")).toHaveText("Sent−1.25015 ZEC1 confirmation");
    await expect(payer.fact("Memo")).toHaveText(`Memo${MEMO}`);
    await payer.shoot("receipt");
    await payee.holds("1.25");
    await payee.part("entry").click();
    await expect(payee.part("standing")).toContainText("Received+1.25 ZEC");
    await expect(payee.fact("Memo")).toHaveText(`Memo${MEMO}`);
  });

  await test.step("neither receipt outlives a reorg, and expiry frees the funds", async () => {
    await payer.page.route(BROADCAST, (route) => route.abort());
    const tip = await demo.reorg(1, "drop");
    await expect(payee.alert).toContainText("no longer in your history");
    await expect(payer.part("standing")).toContainText(/^Pending/);
    await expect(payer.fact("Height")).toHaveCount(0);

    const expiry = /by height (\d+)/.exec(await payer.part("standing").innerText())?.[1];
    await demo.mineEmpty(Number(expiry) - tip + 1);
    await expect(payer.part("standing")).toContainText(/^Expired.*nothing was paid/);
    await payer.press("Done");
    await payer.holds("4");
    await expect(payer.part("entry").filter({ hasText: /^Expired/ })).toHaveCount(1);
    await payer.shoot("expired");
    await payee.press("Done");
    await payee.holds("0");
  });
});
