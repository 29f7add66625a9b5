import { expect } from "@playwright/test";
import { attachClues, deriveKeys, paymentUri, removeClueKey } from "zcash-omr";

import { test } from "./phone";
import { relay } from "./servers";

/** The app never spends. With the faucet's seed, which is public, it sees the faucet do so. */
const FAUCET_SEED = Buffer.from("zcash-omr demo chain faucet seed").toString("hex");

test("a send is listed, and its change can be spent", async ({ phone, demo }) => {
  const stranger = await deriveKeys(new Uint8Array(32).fill(1), { network: "regtest" });
  const uri = await paymentUri({ address: await stranger.address(), amount: 25_000_000n });
  const draft = await demo.rpc<{ pczt: string }>("demo_draft", { uri, carrier: "none" });
  const app = await phone({ seed: FAUCET_SEED });
  await app.tab("History");
  const newest = app.page.getByTestId("entry").first();
  await expect(newest).toContainText("+1.25 ZEC");

  const { height } = await demo.rpc<{ height: number }>("demo_sendUnproved", draft.pczt);
  await expect(newest).toContainText(`−0.2501 ZECSent, fee includedHeight ${height} `);
  await expect(app.page.getByTestId("spendable")).toHaveText(
    `${await app.page.getByTestId("total").innerText()} spendable`,
  );
});

test("a previewed payment is spendable while the scan waits", async ({ phone, demo }) => {
  const app = await phone();
  const [address, carrier] = [await app.address(), "shielded"] as const;
  const uri = await paymentUri({ address, amount: 50_000_000n });
  const draft = await demo.rpc<{ pczt: string }>("demo_draft", { uri, carrier });
  const pczt = await attachClues(Buffer.from(draft.pczt, "hex"), [address], { carrier });
  const tip = await demo.rpc<number>("getblockcount");
  await expect(app.page.getByRole("status")).toHaveText(`Scanned through height ${tip}`);

  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  await app.page.route("**/GetBlockRange", (route) => held.then(() => route.continue()));
  await demo.rpc("demo_sendUnproved", Buffer.from(pczt).toString("hex"));
  await expect(app.page.getByTestId("spendable")).toHaveText("Not final · 0.5 ZEC spendable");
  await expect(app.page.getByTestId("progress")).toHaveText("Preview 100% · Scan 0%");
  await app.shoot("preview");
  release();
  await expect(app.page.getByTestId("spendable")).toHaveText("0.5 ZEC spendable");
});

test("an unknown memo differs from none, and is downloaded when asked", async ({ phone, demo }) => {
  const detector = await relay(demo.detector);
  try {
    const app = await phone({ detector: detector.url });
    const address = await removeClueKey(await app.address());
    async function receive(payments: { amount: bigint; memo?: string }[]): Promise<number> {
      const uri = await paymentUri(payments.map((payment) => ({ address, ...payment })));
      const draft = await demo.rpc<{ pczt: string }>("demo_draft", { uri, carrier: "none" });
      return (await demo.rpc<{ height: number }>("demo_sendUnproved", draft.pczt)).height;
    }
    await app.tab("History");
    detector.setDown(true);
    await expect(app.page.getByText("The detector is not answering")).toBeVisible();
    // A private fetch holds 128 memos, of the largest payments.
    await receive([{ amount: 1n, memo: "Smallest" }]);
    const tip = await receive(Array.from({ length: 128 }, () => ({ amount: 2n })));
    await expect
      .poll(async () => (await fetch(`${demo.detector}/v1/status`)).json())
      .toMatchObject({ tip_height: tip });
    detector.setDown(false);

    const entries = app.page.getByTestId("entry");
    await expect(entries).toHaveText([/ZECHeight/, /^\+0\.00000001 ZECMemo unknownHeight/]);
    await expect(app.page.getByTestId("spendable")).toHaveText("0.00000257 ZEC spendable");
    await app.shoot("unknown-memo");
    await app.press("Download the memos");
    await expect(entries.last()).toHaveText(/^\+0\.00000001 ZECSmallestHeight/);
    await expect(app.page.getByRole("alert")).toHaveCount(0);
  } finally {
    detector.close();
  }
});
