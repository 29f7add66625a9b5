/** The form and the review. Nothing here waits for a proof. */

import { expect } from "@playwright/test";
import { deriveKeys, paymentUri } from "zcash-omr";
import { ADDRESSES } from "../../../tests/conformance/addresses.mjs";
import { test, ZEC } from "./demo";

async function stranger(clueOnly = false): Promise<string> {
  return (await deriveKeys(new Uint8Array(32).fill(2), { network: "regtest", clueOnly })).address();
}

test("the review has the fee, the carrier and what an observer learns", async ({ wallet }) => {
  const observer = wallet.card("What an observer learns");
  await wallet.fund(ZEC);
  await wallet.review(await stranger(), "0.25", "Hello");
  await expect(wallet.fact("Fee")).toHaveText("0.00015 ZEC");
  await expect(wallet.fact("Total")).toHaveText("0.25015 ZEC");
  await expect(observer).toContainText("3 actions");
  await wallet.photograph("review");
  await wallet.choose("OP_RETURN");
  await expect(wallet.fact("Fee")).toHaveText("0.00105 ZEC");
  await expect(observer).toContainText("carries 1 clue");
  await expect(wallet.card("Review")).toContainText("do not relay");
  await wallet.choose("No clue");
  await expect(wallet.fact("Fee")).toHaveText("0.0001 ZEC");
  await expect(observer.getByRole("listitem")).toHaveCount(1);

  await wallet.press("Back");
  await expect(wallet.field("Memo")).toHaveValue("Hello");
  await wallet.photograph("form");
  await wallet.review(ADDRESSES.transparent, "max");
  await expect(wallet.fact("Total")).toHaveText("1 ZEC");
  await expect(observer).toContainText(`ZEC is paid to ${ADDRESSES.transparent}`);
});

test("a Sapling-only Unified Address is quoted what it costs", async ({ wallet }) => {
  await wallet.fund(ZEC);
  await wallet.review(ADDRESSES.unifiedSapling, "0.5");
  await expect(wallet.fact("Fee")).toHaveText("0.0002 ZEC");
  await expect(wallet.card("Review")).toContainText(
    "0.5 ZEC moves from the Ironwood pool to Sapling",
  );
});

test("an address's kind comes from its receivers, and 20 characters show", async ({ wallet }) => {
  await wallet.press("Send");
  for (const [address, kind] of [
    [await stranger(), "Unified Address · paid in Ironwood · has a clue key"],
    [await stranger(true), "Unified Address · paid in Ironwood · takes only payments with clues"],
    [ADDRESSES.unifiedSapling, "Unified Address · paid in Sapling · no clue key"],
    [ADDRESSES.zu, "Unified Address · paid in Ironwood · no clue key"],
    [ADDRESSES.tuTransparent, "Unified Address · paid in public"],
    [ADDRESSES.tuShielded, "Unified Address · paid in Sapling · no clue key"],
    [ADDRESSES.sapling, "Sapling address · paid in Sapling · no clue key"],
    [ADDRESSES.transparent, "Transparent address · paid in public"],
    [ADDRESSES.tex, "TEX address · this wallet cannot pay it"],
  ] as const) {
    await wallet.field("To").fill(address);
    // Not counting a prefix such as "uregtest1".
    const start = address.slice(0, address.indexOf("1") + 21);
    await expect(wallet.payees).toContainText([start]);
    await expect(wallet.payees).toContainText([kind]);
    await expect(wallet.field("Memo")).toHaveCount(/Ironwood|Sapling/.test(kind) ? 1 : 0);
  }
});

test("a request that is typed key by key pays what it says in the end", async ({ wallet }) => {
  await wallet.fund(20n * ZEC);
  await wallet.press("Send");
  const to = wallet.field("To");
  await to.fill(`zcash:${ADDRESSES.zu}`);
  await to.pressSequentially("?amount=1");
  await expect(wallet.field("Amount")).toHaveValue("1");
  await expect(to).toBeFocused();
  await to.pressSequentially("2.5");
  await to.press("Enter");
  await expect(wallet.fact("Amount")).toHaveText("12.5 ZEC");
});

test("a request fixes its amount and memo, and can have several payments", async ({ wallet }) => {
  await wallet.fund(ZEC);
  await wallet.press("Send");
  const first = { address: await stranger(), amount: 1n, memo: "Invoice 7" };
  await wallet.field("To").fill(await paymentUri(first));
  await expect(wallet.field("Amount")).toHaveValue("0.00000001");
  await expect(wallet.field("Memo")).toHaveValue("Invoice 7");
  await expect(wallet.field("Amount")).not.toBeEditable();
  await wallet.field("To").fill(first.address);
  await expect(wallet.field("Amount")).toBeEditable();
  await expect(wallet.field("Amount")).toHaveValue("");

  await wallet.review(await paymentUri([first, { address: ADDRESSES.transparent, amount: 5000n }]));
  await expect(wallet.fact("Fee")).toHaveText("0.0002 ZEC");
  await expect(wallet.payees).toHaveText([/0\.00000001 ZECInvoice 7/, /in public0\.00005 ZEC/]);
});

test("bad input is explained", async ({ wallet }) => {
  await wallet.fund(ZEC);
  await wallet.press("Send");
  await wallet.press("Review");
  await expect(wallet.alert).toHaveText("Paste or scan an address first.");
  await wallet.field("To").fill("hello");
  await expect(wallet.field("To")).toHaveAccessibleDescription(/zcash/i);
  await wallet.field("To").fill("t1Hsc1LR8yKnbbe3twRp88p6vFfC5t7DLbs");
  await expect(wallet.alert).toContainText(/main/i);

  for (const [amount, complaint] of [
    ["1,5", "in digits"],
    ["0", "more than zero"],
    ["0.000000001", "at most 8 decimals"],
    ["21000001", "over 21 million"],
    ["1", "Your 1 ZEC does not cover this and its fee."],
  ] as const) {
    await wallet.review(ADDRESSES.zu, amount);
    await expect(wallet.alert).toContainText(complaint);
  }
  await wallet.review(ADDRESSES.zu, "0.5", "é".repeat(257));
  await expect(wallet.alert).toContainText("512");
  await wallet.review(ADDRESSES.tex, "0.5");
  await expect(wallet.alert).toContainText("TEX");
});

test("a wrong password and a cancelled proof leave nothing behind", async ({ wallet, chain }) => {
  await wallet.fund(ZEC);
  await chain.holdMining();
  await wallet.review(await stranger(), "0.5");
  await wallet.confirm("not the password");
  await expect(wallet.alert).toHaveText("That is not this wallet's password.");
  await wallet.confirm();
  await expect(wallet.page.locator('[aria-current="step"]')).toContainText("Making the proof");
  await wallet.press("Cancel");
  await expect(wallet.card("Review")).toContainText("Cancelled. Nothing was sent.");

  await wallet.restart();
  await wallet.caughtUp();
  await expect(wallet.activity).toHaveCount(1);
  await expect(wallet.fact("Spendable")).toHaveText("1 ZEC");
  await expect(wallet.page.getByText("The page closed during")).toBeHidden();
  expect(await chain.mempool()).toEqual([]);
});

test("a name is looked up privately, and the detector's list has it", async ({ wallet }) => {
  const requests: Buffer[] = [];
  wallet.page.on("request", (request) => {
    if (request.url().includes("/directory/")) {
      requests.push(
        Buffer.concat([Buffer.from(request.url()), request.postDataBuffer() ?? Buffer.of()]),
      );
    }
  });
  await wallet.press("Send");
  await wallet.press("Find a name");
  const name = wallet.field("Name in the detector's directory");
  await name.fill("<b>nobody</b>");
  await wallet.press("Look up");
  await expect(wallet.alert).toHaveText("The directory has no such name.");
  await name.fill("  corner CAFE\u0301 ");
  await name.press("Enter");
  // The demo's directory lists the wallet of this seed.
  const seed = new TextEncoder().encode("Corner Café".padEnd(40, "."));
  const cafe = await deriveKeys(seed, { network: "regtest" });
  await expect(wallet.field("To")).toHaveValue(await cafe.defaultAddress());
  await expect(wallet.payees).toContainText(["corner CAFE"]);
  expect(requests.filter((bytes) => /nobody|corner/i.test(bytes.toString("latin1")))).toEqual([]);

  // A name never stands beside an address that is not its own.
  await wallet.field("To").fill(ADDRESSES.zu);
  await expect(wallet.payees).toHaveText([/^zuregtest/]);
  await wallet.press("Privacy");
  const row = wallet.page.getByRole("row", { name: "Private look-up of a name" });
  await expect(row.getByRole("cell").nth(1)).toHaveText(String(requests.length));
});
