import { randomBytes } from "node:crypto";

import { expect } from "@playwright/test";
import { deriveKeys, newPhrase } from "zcash-omr";

import { startConformanceServices } from "../../../tests/support/services.mjs";
import { addressOf, Phone, test, ZEC } from "./phone";

test("the state that the first release saved opens with its funds", async ({ phone, demo }) => {
  const services = await startConformanceServices();
  try {
    // That release wrote this state, of the seed below, so nothing else opens it.
    const { state, detectorUrl: detector } = services.format1;
    const servers = JSON.stringify({ chain: demo.chain, detector, chainId: "ab" });
    const stored = { seed: "01".repeat(32), servers, "wallet-ab": state };
    const app = await phone({ detector, stored });
    await app.holds("0.00000015");

    await app.page.evaluate((old) => localStorage.setItem("wallet-ab", old), state);
    await app.page.route(`${detector}/**`, (route) => route.abort());
    await app.page.reload();
    // Another notice tells of the state's gap.
    await expect(app.alert.filter({ hasText: "The detector is not answering" })).toBeVisible();
    await expect(app.part("total")).toHaveText("0.00000013 ZEC");
  } finally {
    await services.stop();
  }
});

test("the first release's seed still signs, and is backed up and restored", async ({
  phone,
  demo,
}) => {
  const seed = randomBytes(32);
  const address = await (await deriveKeys(seed, { network: "regtest" })).address();
  await demo.pay(address, ZEC);
  const chainId = await demo.rpc("getblockhash", 1);
  const servers = JSON.stringify({ chain: demo.chain, detector: demo.detector, chainId });
  const app = await phone({ stored: { seed: seed.toString("hex"), servers } });
  await app.holds("1");
  await app.press("Receive");
  expect(await app.copy()).toBe(address);

  // Signing comes before the proof, and a wrong seed fails there.
  await app.press("Back", "Send");
  await app.field("To").fill(`zcash:${address}?amount=0.5`);
  await app.press("Review", "Send 0.5 ZEC");
  await expect(app.part("step")).toHaveText("Making the proof");
  await app.press("Cancel", "Back", "Back");
  await app.holds("1");

  await app.press("Back up your wallet", "Show my backup");
  await expect(app.part("secret")).toHaveCount(8);
  const groups = await app.part("secret").allInnerTexts();
  await app.shoot("seed");
  await app.press("Back", "Back", "Settings", "Erase this wallet");
  await app.erase();
  await app.restore(groups.join(" "));
  await app.holds("1");
});

test("whatever is damaged in the stores, there is a way out", async ({ phone, demo }) => {
  const [app, phrase] = [await phone(), await newPhrase()];
  await demo.pay(await addressOf(phrase), ZEC);
  await app.restore(phrase);
  await app.holds("1");
  async function damage(key: string, value: string): Promise<void> {
    await app.page.evaluate(([k, v]) => localStorage.setItem(k, v), [key, value] as const);
    await app.page.reload();
  }

  // One is no state at all, and the other is bytes that the keys cannot open.
  for (const junk of ["{not a wallet", "ab".repeat(300)]) {
    await damage(`wallet-${await demo.rpc("getblockhash", 1)}`, junk);
    await expect(app.alert).toContainText("The saved history cannot be read");
    await app.shoot("damaged");
    await app.press("Rebuild the history");
    await app.holds("1");
  }

  await damage("profile", "[[");
  await app.holds("1");
  await damage("servers", "{");
  await app.connect();
  await app.holds("1");

  await damage("phrase", phrase.slice(0, 40));
  await expect(app.alert).toContainText("The wallet cannot be opened");
  await app.press("Erase it, and restore a backup");
  await app.erase();
  await app.restore(phrase);
  await app.holds("1");
});

test("a second tab waits for the first, and hands out no address again", async ({ user, demo }) => {
  const { app, address } = await user();
  await demo.pay(address, ZEC);
  await app.holds("1");
  const second = new Phone(await app.page.context().newPage(), demo);
  await second.page.goto(app.page.url());
  await expect(second.page.getByText("This wallet is open in another tab")).toBeVisible();
  await expect(second.page.getByRole("button")).toHaveCount(0);
  await second.shoot("second-tab");

  await app.page.bringToFront();
  await app.press("Receive");
  const given = [await app.copy()];
  async function renew(tab: Phone): Promise<void> {
    await tab.press("New address");
    await expect(tab.button("Copy")).toBeEnabled();
    given.push(await tab.copy());
  }
  await renew(app);
  await renew(app);
  await app.page.close();

  await expect(second.part("entry")).toHaveText([/^Received\+1 ZEC/]);
  await second.press("Receive");
  expect(await second.copy()).toBe(given.at(-1));
  await renew(second);
  expect(new Set(given).size).toBe(4);

  await demo.pay(given.at(-1), ZEC);
  await second.press("Back");
  await second.holds("2");
});
