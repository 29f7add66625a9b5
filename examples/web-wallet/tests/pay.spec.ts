import { expect } from "@playwright/test";
import { deriveKeys, openWallet, paymentUri } from "zcash-omr";
import { demoUrl, payUnproved, rpc, test } from "./demo";

const TRANSPARENT = "tmJymvcUCn1ctbghvTJpXBwHiMEB8P6wxNV";

for (const { carrier, fee, relay } of [
  { carrier: "Shielded", fee: "0.00015", relay: "Relayed by default" },
  { carrier: "OP_RETURN", fee: "0.00105", relay: "Not relayed by default" },
]) {
  test(`a proved payment arrives by the ${carrier} carrier, for the fee shown`, async ({
    wallet,
    page,
  }) => {
    await wallet.press("Use my address");
    await wallet.amount.fill("1.25");
    await wallet.memo.fill("Thanks for lunch ☕");
    const choice = page.getByRole("radio", { name: carrier });
    await choice.check();
    await expect(choice).toHaveAccessibleName(new RegExp(`Fee ${fee} ZEC\\s*${relay}`));
    await wallet.press("Send payment");

    await expect(page.locator("#receipt")).toContainText(`fee of ${fee} ZEC. It has arrived`);
    await expect(wallet.history).toHaveText([/^\+1\.25 ZECThanks for lunch ☕Height \d+/]);
    await expect(page.locator("#total")).toHaveText("1.25");
    await expect(wallet.spendable).toHaveText("1.25 ZEC spendable");
    await expect(page.locator("#steps .done")).toHaveCount(3);
  });
}

test("an address without a clue key is paid, and the payment arrives", async ({ wallet, page }) => {
  await wallet.clueKey.uncheck();
  await wallet.press("Use my address");
  await expect(page.locator("#no-clue-key")).toContainText(/no clue key.*Fee 0\.0001 ZEC/);
  await expect(page.getByRole("radio")).toHaveCount(0);
  await wallet.amount.fill("2");
  await wallet.press("Send payment");

  await expect(page.locator("#receipt")).toContainText(
    "fee of 0.0001 ZEC. It has arrived in this wallet. It carries no clue.",
  );
  await expect(wallet.history).toHaveText([/^\+2 ZECHeight/]);

  await wallet.clueKey.check();
  await expect(page.locator("#address")).toHaveText(/^\w{1000}/);
  const height = await payUnproved(await wallet.address(), 100_000_000n, "With a clue");
  await expect(page.locator("#detected")).toHaveText(`Height ${String(height)}`);
  await expect(page.locator("#scanned")).toHaveText(`Height ${String(height)}`);
  await expect(wallet.history).toHaveText([/^\+1 ZECWith a clue/, /^\+2 ZEC/]);
  await expect(wallet.spendable).toHaveText("3 ZEC spendable");
});

test("a clue-only address is paid with its clue", async ({ wallet, page, context }) => {
  // A proof takes long, and would show nothing more.
  await context.route(demoUrl("CHAIN"), (route) =>
    route.continue({
      postData: route.request().postData()?.replace('"demo_send"', '"demo_sendUnproved"'),
    }),
  );
  const keys = await deriveKeys(new Uint8Array(32).fill(2), { network: "regtest", clueOnly: true });
  const birthday = await rpc<number>("getblockcount");
  await wallet.recipient.fill(await paymentUri({ address: await keys.address(), amount: 7n }));
  await expect(page.locator("#payees")).toContainText("takes only payments with clues");
  await wallet.press("Send payment");
  await expect(page.locator("#receipt")).toContainText("fee of 0.00015 ZEC");
  await wallet.caughtUp();

  const detector = demoUrl("DETECTOR");
  const payee = await openWallet({ keys, birthday, detector, downloadThreshold: 0 });
  expect((await payee.sync()).payments).toMatchObject([{ amount: 7n }]);
});

test("a request fixes its amount and memo, and lists several payments", async ({
  wallet,
  page,
}) => {
  const first = { address: await wallet.address(), amount: 1n, memo: "Invoice 7" };
  await wallet.recipient.fill(await paymentUri(first));
  await expect(wallet.amount).toHaveValue("0.00000001");
  await expect(wallet.memo).toHaveValue("Invoice 7");
  await expect(wallet.amount).not.toBeEditable();

  await wallet.recipient.fill(await paymentUri([first, { address: TRANSPARENT, amount: 5000n }]));
  await expect(page.locator("#payees li")).toHaveText([
    /has a clue key · 0\.00000001 ZECInvoice 7/,
    /no clue key · 0\.00005 ZEC/,
  ]);
  await expect(page.locator("#quote-shielded")).toContainText("0.0002 ZEC");

  await wallet.recipient.fill(first.address);
  await expect(wallet.amount).toBeEditable();
  await expect(wallet.amount).toHaveValue("");
});

test("bad input is explained, and nothing is drafted", async ({ wallet, page, context }) => {
  const drafts: string[] = [];
  context.on("request", (request) => {
    if (request.postData()?.includes("demo_draft")) drafts.push(request.url());
  });
  const error = page.locator("#pay-error");
  await wallet.press("Send payment");
  await expect(error).toHaveText("Paste or scan an address first.");

  await wallet.recipient.fill("hello");
  await expect(error).toContainText(/zcash/i);
  await expect(wallet.recipient).toHaveAttribute("aria-invalid", "true");
  await wallet.recipient.fill("t1Hsc1LR8yKnbbe3twRp88p6vFfC5t7DLbs");
  await expect(error).toContainText(/main/i);

  await wallet.press("Use my address");
  await expect(error).toBeHidden();
  for (const [amount, complaint] of [
    ["1,5", "in digits"],
    ["0", "more than zero"],
    ["0.000000001", "at most 8 decimals"],
    ["21000001", "over 21 million"],
  ] as const) {
    await wallet.amount.fill(amount);
    await wallet.press("Send payment");
    await expect(error).toContainText(complaint);
  }
  await wallet.amount.fill("1");
  await wallet.memo.fill("é".repeat(257));
  await wallet.press("Send payment");
  await expect(error).toContainText("512");
  expect(drafts).toEqual([]);
});
