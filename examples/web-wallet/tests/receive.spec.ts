/** Addresses, requests, and the payments that come to them. */

import { expect } from "@playwright/test";
import { parsePayment, paymentUri, removeClueKey } from "zcash-omr";
import { PHONE, test, ZEC } from "./demo";
import { readCode } from "./film";

test("the plain address is beside the one with a clue key, and both are paid", async ({
  wallet,
  chain,
}) => {
  const long = await wallet.copied("address: with a clue key");
  const plain = await wallet.copied("address: plain");
  expect([long, plain]).toEqual([await wallet.address(), await removeClueKey(long)]);
  const code = async () => readCode(await wallet.page.getByAltText("QR code").screenshot());
  expect(await code()).toBe(long);
  await wallet.choose("Plain");
  await wallet.restart();
  expect(await code()).toBe(plain);

  await chain.pay(plain, 2n * ZEC, { memo: "No clue" });
  await chain.pay(long, ZEC, { memo: "A clue" });
  await expect(wallet.activity).toHaveText([/A clue\+1 ZEC/, /No clue\+2 ZEC/]);
  await expect(wallet.fact("Spendable")).toHaveText("3 ZEC");
  await wallet.choose("With a clue key");
  await wallet.photograph("home");

  // On a phone, nothing of the abridged address is cut off.
  await wallet.page.setViewportSize(PHONE);
  await wallet.press("Receive");
  const abridged = wallet.page.locator(".address").filter({ visible: true });
  await expect(abridged).toContainText([long.slice(0, 29), plain.slice(0, 29)]);
  for (const one of await abridged.all()) {
    expect(await one.evaluate((code) => code.scrollWidth - code.clientWidth)).toBe(0);
  }
  await wallet.photograph("receive");
});

test("the code holds the amount and the memo that the card shows", async ({ wallet }) => {
  const [image, caption] = [wallet.page.getByAltText("QR code"), wallet.page.locator("figcaption")];
  async function shows(text: string, amount: bigint | null, memo: string | null) {
    await expect(caption).toContainText(text);
    const { payments } = await parsePayment((await readCode(await image.screenshot())) ?? "");
    expect(payments).toMatchObject([{ amount, memo }]);
  }
  const amount = wallet.field("Ask for an amount");
  await shows("any amount", null, null);
  await amount.pressSequentially("12.5");
  await shows("asks for 12.5 ZEC", 1_250_000_000n, null);
  await wallet.field("Ask for a memo").fill("Table 4");
  await wallet.press("New address");
  await shows(`${await wallet.caption(1)} asks for 12.5 ZECTable 4`, 1_250_000_000n, "Table 4");
  expect(await wallet.copied("request")).toBe(await readCode(await image.screenshot()));

  // A code for an earlier amount must not stay up.
  await amount.fill("12,5");
  await expect(wallet.alert).toContainText("in digits");
  await expect(image).toBeHidden();
  await amount.clear();
  await shows("any amountTable 4", null, "Table 4");
});

test("after a restore, a new address is none that has been paid", async ({ wallet, chain }) => {
  await chain.pay(await wallet.address(4), ZEC);
  await expect(wallet.total).toHaveText("1");
  await wallet.press("New address");
  await expect(wallet.card("Receive")).toContainText(await wallet.caption(5));
});

test("a payment is unconfirmed, then received, and leaves with its block", async ({
  wallet,
  chain,
}) => {
  await chain.holdMining();
  await chain.pay(await wallet.address(), ZEC, { memo: "Fleeting" });
  await expect(wallet.activity).toHaveText([/^Unconfirmed.*\+1 ZEC/]);
  await expect(wallet.fact("Incoming, not yet counted")).toHaveText("1 ZEC");
  await expect(wallet.total).toHaveText("0");

  await chain.mine();
  await expect(wallet.activity).toHaveText([/^ReceivedFleeting/]);
  await wallet.caughtUp();
  await wallet.activity.click();
  await expect(wallet.dialog).toContainText("with 1 confirmation.");
  await wallet.photograph("details");

  await chain.reorg(1, "drop");
  await expect(wallet.dialog).toBeHidden();
  await expect(wallet.activity).toHaveCount(0);
  await expect(wallet.total).toHaveText("0");
  await expect(wallet.page.getByText("The chain was reorganised")).toBeVisible();
});

test("a hostile memo and label stay text, and do not widen the page", async ({ wallet }) => {
  const hostile = `<img src=x onerror="document.title='owned'"><script>alert(1)</script>\u202e${"W".repeat(400)}`;
  await wallet.fund(1n, hostile);
  await wallet.press("Send");
  const address = await wallet.address();
  await wallet.field("To").fill(await paymentUri({ address, label: hostile }));
  await expect(wallet.page.locator("bdi")).toHaveText([hostile, hostile]);
  await expect(wallet.page.locator("bdi *")).toHaveCount(0);
  await wallet.photograph("hostile-label");
  await wallet.page.setViewportSize(PHONE);
  await wallet.press("Wallet");
  await wallet.photograph("hostile-memo");
});
