import { expect } from "@playwright/test";
import { deriveKeys, paymentUri } from "zcash-omr";
import { demoUrl, payUnproved, rpc, test } from "./demo";

test.describe("with the faucet's seed", () => {
  // The page never spends. With this seed, which is public, it sees the faucet do so.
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
});

test("a previewed payment is spendable, and not final, while the scan waits", async ({
  wallet,
  page,
  context,
}) => {
  await wallet.caughtUp();
  const detector = `${demoUrl("DETECTOR")}/**`;
  await context.route(detector, (route) => route.abort());
  await expect(page.locator("#trouble")).toBeVisible();
  const tip = await payUnproved(await wallet.address(), 50_000_000n, "Early");
  await expect
    .poll(async () => (await fetch(`${demoUrl("DETECTOR")}/v1/status`)).json())
    .toMatchObject({ tip_height: tip });
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  await context.route(detector, async (route) => {
    if (route.request().url().endsWith("/GetBlockRange")) await held;
    await route.continue();
  });

  await expect(wallet.spendable).toHaveText("Not final · 0.5 ZEC spendable");
  await expect(page.locator("#detected")).toHaveText(`Height ${String(tip)}`);
  await expect(page.locator("#scanned")).not.toHaveText(`Height ${String(tip)}`);
  await expect(page.getByRole("progressbar", { name: "Preview" })).toHaveAttribute("value", "1");
  await expect(page.getByRole("progressbar", { name: "Scan" })).toHaveAttribute("value", "0");
  await page.screenshot({ path: test.info().outputPath("preview.png"), fullPage: true });

  release();
  await wallet.caughtUp();
  await expect(wallet.spendable).toHaveText("0.5 ZEC spendable");
});
