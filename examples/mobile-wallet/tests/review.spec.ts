/** The Send screen up to the user's consent. Nothing here is proved. */

import { expect } from "@playwright/test";

import { ADDRESSES } from "../../../tests/conformance/addresses.mjs";
import { test, ZEC } from "./phone";

test("a request that is typed key by key asks for its whole amount, and a double tap is no consent", async ({
  user,
  demo,
}) => {
  const { app, address } = await user();
  await demo.pay(address, 20n * ZEC);
  await app.holds("20");
  await app.press("Send");
  await app.field("To").fill(`zcash:${ADDRESSES.plain}`);
  await app.field("Amount in ZEC").fill("7");
  await app.field("To").press("End");
  await app.page.keyboard.type("?amount=1", { delay: 50 });
  await expect(app.part("payee")).toContainText(/^1 ZEC/);
  await app.page.keyboard.type("2.5", { delay: 50 });
  await expect(app.field("To")).toHaveValue(/\?amount=12\.5$/);
  await expect(app.part("payee")).toContainText(/^12\.5 ZEC/);
  await expect(app.field("Amount in ZEC")).toHaveCount(0);

  // Send appears where Review was, so the second half of a double tap lands on it.
  const secondTap = await app.page.evaluateHandle(() => ({
    done: new Promise<void>((resolve) => {
      const observer = new MutationObserver(() => {
        const send = [...document.querySelectorAll("button")].find((button) =>
          button.textContent?.startsWith("Send 12.5"),
        );
        if (!send) return;
        observer.disconnect();
        send.click();
        resolve();
      });
      observer.observe(document.body, { childList: true, subtree: true });
    }),
  }));
  await app.press("Review");
  await secondTap.evaluate(({ done }) => done);
  await expect(app.button("Send 12.5 ZEC")).toBeEnabled();
  await expect(app.fact("Total")).toHaveText("Total12.5001 ZEC");
});

test("each kind of address has its name, its fee and what it reveals", async ({ user, demo }) => {
  const { app, address } = await user({ colorScheme: "dark" });
  await demo.pay(address, ZEC);
  await app.holds("1");
  await app.shoot("home-dark");
  await app.press("Send");
  await app.field("Amount in ZEC").fill("0,1");

  const CROSSING = /0\.1 ZEC moves from the Ironwood pool to the Sapling pool/;
  const [PUBLIC, NOTHING] = [/0\.1 ZEC goes to t/, /and its feeThe rest is encrypted/];
  for (const [to, kind, fee, reveals] of [
    [ADDRESSES.plain, "Unified Address, with no clue key", "0.0001", NOTHING],
    [ADDRESSES.unifiedSapling, "Unified Address, paid in Sapling", "0.0002", CROSSING],
    [ADDRESSES.sapling, "Sapling address", "0.0002", CROSSING],
    [ADDRESSES.zu, "Unified Address, with no clue key", "0.0001", NOTHING],
    [ADDRESSES.tuShielded, "Unified Address, paid in Sapling", "0.0002", CROSSING],
    [ADDRESSES.tuTransparent, "Unified Address with no shielded part", "0.00015", PUBLIC],
    [ADDRESSES.transparent, "Transparent address", "0.00015", PUBLIC],
  ] as const) {
    await app.field("To").fill(to);
    await expect(app.part("payee")).toContainText(to.slice(0, 20));
    await expect(app.part("payee")).toContainText(kind);
    await expect(app.field("Memo")).toHaveCount(reveals === PUBLIC ? 0 : 1);
    await app.press("Review");
    await expect(app.fact("Fee")).toHaveText(`Fee${fee} ZEC`);
    await expect(app.fact("To")).toContainText(to.slice(0, 20));
    await expect(app.part("observer")).toContainText(reveals);
    await expect(app.page.getByRole("radio")).toHaveCount(0);
    if (to === ADDRESSES.unifiedSapling) await app.shoot("review-sapling");
    await app.press("Back");
  }

  await app.field("To").fill(ADDRESSES.tex);
  await expect(app.part("payee")).toContainText("TEX address");
  await app.press("Review");
  await expect(app.alert).toContainText(/This cannot be sent.*TEX/);
  await app.field("To").fill("hello");
  await expect(app.alert).toContainText(/Zcash address/);
  await expect(app.button("Review")).toBeDisabled();

  await app.field("To").fill(address);
  for (const [amount, complaint] of Object.entries({
    "0.123456789": "at most 8 decimals",
    "1,000": "could mark thousands",
    "0.0": "above zero",
    "1.0": "more than the 1 ZEC that you can spend",
  })) {
    await app.field("Amount in ZEC").fill(amount);
    await expect(app.alert).toHaveCount(0);
    await app.press("Review");
    await expect(app.alert).toContainText(complaint);
  }
  await app.shoot("too-much");

  // Max follows the fee, which follows the carrier.
  await app.press("Max", "Review");
  await expect(app.fact("Total")).toHaveText("Total1 ZEC");
  await expect(app.button("Send 0.9999 ZEC")).toBeVisible();
  await app.choose("OP_RETURN");
  await expect(app.button("Send 0.99895 ZEC")).toBeVisible();
  await expect(app.fact("Total")).toHaveText("Total1 ZEC");
  await expect(app.part("observer")).toContainText("it carries a clue");
  await expect(app.page.getByText("Nodes with default settings refuse this")).toBeVisible();
});
