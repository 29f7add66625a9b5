import { expect } from "@playwright/test";
import { newPhrase } from "zcash-omr";

import { addressOf, test, ZEC, type Phone } from "./phone";

/** Answers the three questions that follow the backup. */
async function answer(app: Phone, parts: string[]): Promise<void> {
  await expect(app.page.getByRole("textbox")).toHaveCount(3);
  for (const field of await app.page.getByRole("textbox").all()) {
    const place = Number((await field.getAttribute("aria-label"))?.split(" ")[1]);
    await field.fill(parts[place - 1] ?? "");
  }
  await app.press("Finish");
}

test("a wallet is made, backed up, erased, and restored from its phrase and birthday", async ({
  phone,
  demo,
}) => {
  const app = await phone();
  await expect(app.button("Create a wallet")).toBeVisible();
  await app.shoot("welcome", "desktop");
  await app.press("Create a wallet");
  await app.shoot("servers");
  await app.connect();
  await expect(app.button("Later")).toBeVisible();
  await app.shoot("backup");
  await app.press("Later");
  await app.holds("0");
  await app.shoot("home-empty");
  await app.press("Get 1 ZEC from the faucet");
  await app.holds("1");

  await app.press("Back up your wallet", "Show my backup");
  await expect(app.part("secret")).toHaveCount(24);
  const words = await app.part("secret").allInnerTexts();
  const birthday = (await app.part("birthday").innerText()).replace("Birthday: ", "");
  await app.shoot("phrase");
  await app.press("I have written it down");
  await answer(app, Array<string>(24).fill("wrongword"));
  await expect(app.alert).toContainText("is not right");
  await app.shoot("check");
  await answer(app, words);
  await app.page.reload();
  await app.holds("1");
  await expect(app.button("Back up your wallet")).toHaveCount(0);

  await app.press("Receive");
  expect(await app.copy()).toBe(await addressOf(words.join(" ")));
  await app.press("Back", "Settings");
  await app.shoot("settings");
  await app.press("Erase this wallet");
  await app.erase();
  expect(await app.page.evaluate(() => Object.keys(localStorage))).toEqual(["servers"]);

  await demo.mine();
  await app.restore(` ${words.join("\n").toUpperCase()} `, birthday);
  await app.holds("1");
  await expect(app.part("entry")).toHaveText([/^Received\+1 ZECFrom the faucet/]);
});

test("a restore refuses a bad phrase or birthday, and a late birthday can be lowered", async ({
  phone,
  demo,
}) => {
  const phrase = await newPhrase();
  const address = await addressOf(phrase);
  await demo.pay(address, ZEC);
  const { height } = await demo.pay(address, 2n * ZEC);

  const app = await phone();
  await app.press("Restore a wallet");
  await app.connect();
  for (const [typed, birthday, complaint] of [
    [phrase.replace(/ \w+$/, ""), "", /Not restored.*words/],
    [phrase, "999999", /only reached height/],
    [phrase, "2026-02-31", /or a date such as/],
    [phrase, "2099-01-01", /in the future/],
  ] as const) {
    await app.field("Recovery phrase").fill(typed);
    await app.field("Birthday (optional)").fill(birthday);
    await app.press("Restore");
    await expect(app.alert).toHaveText(complaint);
  }
  await app.shoot("restore");
  await app.field("Birthday (optional)").fill(String(height));
  await app.press("Restore");
  await app.holds("2");

  await app.press("Settings", "Scan again");
  await app.field("From height").fill("1");
  await app.press("Scan");
  await app.holds("3");

  await app.press("Settings", "Erase this wallet");
  await app.erase();
  await app.restore(phrase, "2020-01-01");
  await app.holds("3");
});

test("a birthday that the sync refuses outlasts a restart, and can be changed", async ({
  phone,
  demo,
}) => {
  const [app, phrase] = [await phone(), await newPhrase()];
  await demo.pay(await addressOf(phrase), ZEC);
  await app.restore(phrase, "1");
  await app.holds("1");
  // The form refuses such a height, so it is put in the profile, and the state is made again from that.
  await app.page.evaluate(() => {
    const profile = JSON.parse(localStorage.getItem("profile") ?? "") as { birthday: object };
    const birthday = { ...profile.birthday, height: 20_261_229 };
    localStorage.setItem("profile", JSON.stringify({ ...profile, birthday }));
    for (const key of Object.keys(localStorage))
      if (key.startsWith("wallet-")) localStorage.removeItem(key);
  });
  for (let start = 0; start < 2; start++) {
    await app.page.reload();
    await expect(app.alert).toContainText("height 20261229");
  }
  await app.press("Birthday");
  await app.field("Birthday (optional)").fill("2020-01-01");
  await app.press("Scan");
  await app.holds("1");
});

test("each server must be what it is given as", async ({ phone, demo }) => {
  const app = await phone();
  await app.press("Create a wallet");
  for (const [servers, complaint] of [
    [{ chain: demo.detector, detector: demo.chain }, "The URLs look swapped"],
    [{ lightwalletd: demo.detector, detector: demo.chain }, "The URLs look swapped"],
    [{ detector: demo.chain }, "No detector answers"],
    [{ chain: demo.detector }, "No demo chain answers"],
    [{ lightwalletd: demo.chain }, "No light-wallet server answers"],
    [{ lightwalletd: demo.detector }, "must be another server"],
    [{ detector: "detector" }, "starts with http"],
  ] as const) {
    await app.connect(servers);
    await expect(app.button("Connect")).toBeEnabled();
    await expect(app.alert).toContainText(complaint);
    await expect(app.alert).toBeInViewport({ ratio: 1 });
  }
  await app.choose("Testnet");
  await app.field("Detector URL").fill(demo.detector);
  await app.press("Connect");
  await expect(app.alert).toContainText("is for the network “regtest”");
  await app.shoot("servers-refused");
  expect(await app.page.evaluate(() => localStorage.length)).toBe(0);
});

test("the same phrase has its own address and history on each network", async ({ phone, demo }) => {
  const [app, phrase] = [await phone(), await newPhrase()];
  await demo.pay(await addressOf(phrase), ZEC);
  await app.restore(phrase);
  await app.holds("1");

  // A detector that says that it is testnet's, and then serves nothing.
  const status = await (await fetch(`${demo.detector}/v1/status`)).json();
  await app.page.route(`${demo.detector}/testnet/**`, (route) =>
    route.request().url().endsWith("/v1/status")
      ? route.fulfill({ json: { ...status, network: "test" } })
      : route.abort(),
  );
  await app.press("Settings", "Network and servers");
  await app.choose("Testnet");
  await app.field("Detector URL").fill(`${demo.detector}/testnet`);
  await app.press("Connect");
  await expect(app.part("network")).toHaveText("Testnet");
  await expect(app.part("total")).toHaveText("0 ZEC");
  await expect(app.button(/faucet/)).toHaveCount(0);
  await app.press("Receive");
  expect(await app.copy()).toBe(await addressOf(phrase, "test"));

  await app.press("Back", "Settings", "Network and servers");
  await app.choose("Demo chain");
  await app.connect();
  await app.holds("1");
});
