import { expect } from "@playwright/test";
import { deriveKeys, paymentUri } from "zcash-omr";
import { demoUrl, rpc, test } from "./demo";

// The page never spends. With the faucet's seed, which is public, it sees the faucet do so.
test.use({ seed: "zcash-omr demo chain faucet seed" });

test("a send is listed, and its change can be spent", async ({ wallet, page }) => {
  const stranger = await deriveKeys(new Uint8Array(32).fill(1), { network: "regtest" });
  const uri = await paymentUri({ address: await stranger.address(), amount: 25_000_000n });
  const draft = await rpc<{ pczt: string }>("demo_draft", { uri, carrier: "none" });
  await expect(wallet.history.first()).toContainText("+1.25 ZEC");

  const { height } = await rpc<{ height: number }>("demo_sendUnproved", draft.pczt);
  await rpc("demo_mineSynthetic", 10);
  await expect(wallet.history.first()).toContainText(
    `−0.2501 ZECSent, fee includedHeight ${String(height)} `,
  );
  await wallet.caughtUp();
  const total = await page.locator("#total").innerText();
  await expect(wallet.spendable).toHaveText(`${total} ZEC spendable`);
});

test("the balance is not final while the scan is behind the digest", async ({
  wallet,
  page,
  context,
}) => {
  await wallet.caughtUp();
  await context.route(`${demoUrl("DETECTOR")}/**/GetBlockRange`, (route) => route.abort());
  const tip = await rpc<number>("demo_mineSynthetic", 10);
  await expect(page.locator("#detected")).toHaveText(`Height ${String(tip)}`);
  await expect(page.locator("#scanned")).not.toHaveText(`Height ${String(tip)}`);
  await expect(wallet.spendable).toContainText("Not final");

  await context.unrouteAll();
  await wallet.caughtUp();
  await expect(wallet.spendable).not.toContainText("Not final");
});
