import { expect } from "@playwright/test";
import { deriveKeys, paymentUri } from "zcash-omr";

import { test } from "./phone";
import { relay } from "./servers";

/** The app never spends. With the faucet's seed, which is public, it sees the faucet do so. */
const FAUCET_SEED = Buffer.from("zcash-omr demo chain faucet seed").toString("hex");

test("a send is listed, and the balance says when it is not final", async ({ phone, demo }) => {
  const stranger = await deriveKeys(new Uint8Array(32).fill(1), { network: "regtest" });
  const uri = await paymentUri({ address: await stranger.address(), amount: 25_000_000n });
  const draft = await demo.rpc<{ pczt: string }>("demo_draft", { uri, carrier: "none" });
  const detector = await relay(demo.detector);
  try {
    const app = await phone({ seed: FAUCET_SEED, detector: detector.url });
    const [newest, spendable] = [
      app.page.getByTestId("entry").first(),
      app.page.getByTestId("spendable"),
    ];
    // The note that the draft spends has no clue.
    await app.toggleScan();
    await expect(newest).toContainText("+1.25 ZEC");
    await expect(spendable).toHaveText(/^[\d.]+ ZEC spendable$/);
    await app.toggleScan();

    // One round finds the spend and its change, but not whether the next block spent that too.
    detector.setDown(true);
    await expect(app.page.getByText("The detector is not answering")).toBeVisible();
    const { height } = await demo.rpc<{ height: number }>("demo_sendUnproved", draft.pczt);
    const tip = await demo.rpc<number>("demo_mineSynthetic", 10);
    await expect
      .poll(async () => (await fetch(`${demo.detector}/v1/status`)).json())
      .toMatchObject({ tip_height: tip });
    detector.setDown(false);
    await expect(newest).toContainText(`−0.2501 ZECSent, fee includedHeight ${height} `);
    await expect(spendable).toContainText("Not final");
    await expect(app.page.getByRole("alert")).toContainText("1 note is still to be checked");
    await app.shoot("not-final");

    await app.press("Check the notes");
    await expect(spendable).toHaveText(
      `${await app.page.getByTestId("total").innerText()} spendable`,
    );
    await expect(app.page.getByRole("alert")).toHaveCount(0);
  } finally {
    detector.close();
  }
});
