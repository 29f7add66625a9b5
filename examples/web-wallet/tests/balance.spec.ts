import { expect } from "@playwright/test";
import { deriveKeys, paymentUri } from "zcash-omr";
import { demoUrl, rpc, test } from "./demo";

// The page never spends. With the faucet's seed, which is public, it sees the faucet do so.
test.use({ seed: "zcash-omr demo chain faucet seed" });

test("a send is listed, and the balance says when it is not final", async ({
  wallet,
  page,
  context,
}) => {
  const stranger = await deriveKeys(new Uint8Array(32).fill(1), { network: "regtest" });
  const uri = await paymentUri({ address: await stranger.address(), amount: 25_000_000n });
  const draft = await rpc<{ pczt: string }>("demo_draft", { uri, carrier: "none" });
  // The note that the draft spends has no clue.
  await wallet.scanning.check();
  await expect(wallet.history.first()).toContainText("+1.25 ZEC");
  await expect(wallet.spendable).toHaveText(/^[\d.]+ ZEC spendable$/);
  await wallet.scanning.uncheck();

  // One round finds the spend and its change, but not whether the next block spent that too.
  await context.route(`${demoUrl("DETECTOR")}/**`, (route) => route.abort("connectionrefused"));
  await expect(page.locator("#trouble")).toContainText("The detector is not answering");
  const { height } = await rpc<{ height: number }>("demo_sendUnproved", draft.pczt);
  const tip = await rpc<number>("demo_mineSynthetic", 10);
  await expect
    .poll(async () => (await fetch(`${demoUrl("DETECTOR")}/v1/status`)).json())
    .toMatchObject({ tip_height: tip });
  await context.unrouteAll();
  await expect(wallet.history.first()).toContainText(
    `−0.2501 ZECSent, fee includedHeight ${String(height)} `,
  );
  await expect(wallet.spendable).toContainText("Not final");
  await expect(page.locator("#pending")).toContainText("1 note is still to be checked");

  await wallet.press("Check the notes");
  const total = await page.locator("#total").innerText();
  await expect(wallet.spendable).toHaveText(`${total} ZEC spendable`);
  await expect(page.locator("#pending")).toBeHidden();
});
