/** Creating, restoring, locking and repairing a wallet. */

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { deriveKeys, newPhrase } from "zcash-omr";
import { demoUrl, test, ZEC } from "./demo";
import { plant, profileStore } from "./stored";
import { PASSWORD, WalletPage } from "./wallet-page";

test("a wallet is created, locked, backed up, removed and restored", async ({ app }) => {
  const { page } = app;
  await expect(page.getByRole("button", { name: "Create a wallet" })).toBeVisible();
  await app.photograph("welcome");
  await app.press("Create a wallet");
  await app.photograph("servers");
  await app.press("Continue");
  const shown = page.getByRole("list", { name: "Recovery phrase" }).getByRole("listitem");
  await expect(shown).toHaveCount(24);
  const words = await shown.allTextContents();
  app.phrase = words.join(" ");
  await app.photograph("phrase");
  await app.press("I have written it down");
  await app.press("Continue");
  await expect(app.alert).toContainText("is not right");
  for (const label of await page.locator("label").allTextContents()) {
    await app.field(label).fill(words[Number(label.replace("Word ", "")) - 1] ?? "");
  }
  await app.press("Continue");
  await app.field("Password").fill("short");
  await app.press("Open the wallet");
  await expect(app.alert).toContainText("too short");
  await app.field("Password").fill(PASSWORD);
  await app.press("Open the wallet");
  await expect(app.alert).toContainText("differ");
  await app.setPassword();

  await app.press("Get 1 ZEC from the faucet");
  await expect(app.total).toHaveText("1");
  const asText = (_: string, value: unknown) =>
    value instanceof Uint8Array ? Buffer.from(value).toString("latin1") : value;
  const stored = await profileStore(page);
  expect(Object.keys(stored)).toEqual(["profile"]);
  expect(stored.profile?.sealed).toMatchObject({ iterations: 1_000_000 });
  expect(JSON.stringify(stored, asText)).not.toContain(words.slice(0, 2).join(" "));

  await app.press("Lock");
  await app.unlock("not the password");
  await expect(app.alert).toHaveText("That is not this wallet's password.");
  await app.unlock();
  await app.press("Settings");
  await app.photograph("settings");
  await app.press(/^Back up/);
  await app.field("Password").fill(PASSWORD);
  await app.press("Show");
  await expect(shown).toHaveText(words);
  await app.press("Close");

  await app.press(/^Remove the wallet/);
  await app.press("Remove");
  await expect(app.alert).toContainText("Confirm that you have");
  await page.getByRole("checkbox").check();
  await app.press("Remove");
  await expect(app.dialog).toBeHidden();
  await expect.poll(() => profileStore(page)).toEqual({});

  const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  await app.restore(`  ${words.join("\n").toUpperCase()} `, yesterday);
  await expect(app.activity).toHaveText([/^ReceivedFrom the faucet\+1 ZEC/]);
});

test("a restore checks its phrase and birthday, and starts from that block", async ({
  app,
  chain,
}) => {
  app.phrase = await newPhrase();
  await chain.pay(await app.address(), ZEC, { memo: "Before" });
  const { height } = await chain.pay(await app.address(), 2n * ZEC, { memo: "After" });

  await app.press("Restore a wallet");
  await app.press("Continue");
  await app.field("Recovery phrase").fill("abandon ".repeat(24));
  await app.press("Continue");
  await expect(app.alert).toContainText(/phrase/);
  await app.field("Recovery phrase").fill(app.phrase);
  await app.press("Continue");
  await expect(app.alert).toContainText("Enter the day");
  await app.field("Date").fill("2999-01-01");
  await app.press("Continue");
  await expect(app.alert).toContainText("in the future");
  await app.photograph("restore");
  await app.choose("By block");
  await app.field("Block height").fill(String(height + 1));
  await app.press("Continue");
  await expect(app.alert).toContainText("has not reached");
  await app.field("Block height").fill(String(height));
  await app.press("Continue");
  await app.setPassword();
  await app.caughtUp();
  await expect(app.activity).toHaveText([/After/]);

  await app.press("Settings");
  await app.press(/^Rebuild the history/);
  await app.field("Block height").fill(String(height - 1));
  await app.press("Rebuild");
  await expect(app.activity).toHaveText([/After/, /Before/]);
});

test("swapped URLs, and servers of another kind or network, are refused", async ({ app }) => {
  const [detector, faucet] = [demoUrl("DETECTOR"), demoUrl("CHAIN")];
  async function refused(urls: Record<string, string>, field: string, why: string) {
    for (const [label, url] of Object.entries(urls)) await app.field(label).fill(url);
    await app.press("Continue");
    await expect(app.field(field)).toHaveAccessibleDescription(new RegExp(why));
    await expect(app.field(field)).toHaveAttribute("aria-invalid", "true");
  }
  const second = "Light-wallet server";
  await app.press("Restore a wallet");
  await refused({ Detector: faucet, Faucet: detector }, "Detector", "swapped");
  await refused({ Detector: detector }, "Faucet", "No demo chain");
  await refused({ Detector: faucet, [second]: detector, Faucet: "" }, "Detector", "swapped");
  await refused({ Detector: detector, [second]: faucet }, second, "not a gRPC-web server");
  await refused({ Detector: "detector" }, "Detector", "https://");
  await app.choose("Testnet");
  await refused({ Detector: detector }, "Detector", "on the network “regtest”");

  await app.choose("Demo chain");
  await app.field(second).fill(detector);
  await app.press("Continue");
  await expect(app.field("Recovery phrase")).toBeVisible();
});

test("the settings refuse swapped URLs too, and keep good ones", async ({ wallet }) => {
  await wallet.fund(ZEC);
  await wallet.press("Settings");
  await wallet.press(/^Servers/);
  await wallet.field("Detector").fill(demoUrl("CHAIN"));
  await wallet.field("Faucet").fill(demoUrl("DETECTOR"));
  await wallet.press("Save");
  await expect(wallet.alert).toContainText("swapped");
  await wallet.field("Detector").fill(demoUrl("DETECTOR"));
  await wallet.field("Faucet").fill("");
  await wallet.press("Save");
  await expect(wallet.dialog).toBeHidden();
  await expect(wallet.total).toHaveText("1");
  await wallet.restart();
  await wallet.caughtUp();
  await expect(wallet.page.getByRole("button", { name: /^Get 1 ZEC/ })).toBeHidden();
});

test("a damaged history is rebuilt, and a damaged wallet restored", async ({ wallet, chain }) => {
  const { page } = wallet;
  const birthday = await chain.rpc("getblockcount");
  await wallet.fund(ZEC, "Safe");
  await page.reload();
  const { profile } = await profileStore(page);
  await plant(page, "zcash-omr", { [String(profile?.storage)]: new Uint8Array(300).fill(2) });
  await wallet.unlock();
  await expect(page.getByRole("heading")).toHaveText("The saved history is damaged");
  await wallet.photograph("damaged");
  await wallet.press("Rebuild the history");
  await wallet.press("Rebuild");
  await expect(wallet.activity).toHaveText([/Safe\+1 ZEC/]);

  await plant(page, "web-wallet", { profile: "garbage" });
  await page.reload();
  await wallet.press("Start again from your phrase");
  await page.getByRole("checkbox").check();
  await wallet.press("Remove");
  await expect(wallet.dialog).toBeHidden();
  await wallet.restore(wallet.phrase, birthday);
  await expect(wallet.total).toHaveText("1");
});

test("a second tab waits, and then has the history and the next address", async ({
  wallet,
  chain,
}) => {
  await wallet.fund(ZEC, "Shared");
  const second = new WalletPage(await wallet.page.context().newPage(), chain);
  await second.page.goto(demoUrl("PAGE"));
  await expect(second.page.getByRole("heading")).toHaveText("Open in another tab");
  await wallet.press("New address");
  await expect(wallet.card("Receive")).toContainText(await wallet.caption(1));

  await second.press("Use it here");
  await expect(wallet.page.getByRole("heading", { name: "Open in another tab" })).toBeVisible();
  await second.unlock();
  await expect(second.activity).toHaveText([/Shared/]);
  await second.press("New address");
  await expect(second.card("Receive")).toContainText(await wallet.caption(2));
  expect(await second.copied("address: with a clue key")).toBe(await wallet.address(2));

  await second.page.close();
  await wallet.unlock();
  await expect(wallet.card("Receive")).toContainText(await wallet.caption(2));
});

test.describe("what the first release stored", () => {
  test("opens with its funds and its address, and is then encrypted", async ({ app, chain }) => {
    const seed = crypto.getRandomValues(new Uint8Array(32));
    const keys = await deriveKeys(seed, { network: "regtest" });
    await chain.pay(await keys.address(3), ZEC, { memo: "Old money" });
    const settings = { addressIndex: 3, clueKey: false };
    await plant(app.page, "web-wallet", { seed, settings, chain: "an earlier run of the demo" });
    await app.page.reload();
    await app.setPassword();
    await expect(app.activity).toHaveText([/Old money\+1 ZEC/]);
    await expect(app.page.getByRole("radio", { name: "Plain" })).toBeChecked();
    expect(await app.copied("address: with a clue key")).toBe(await keys.address(3));
    expect(Object.keys(await profileStore(app.page))).toEqual(["profile"]);

    await app.restart();
    await app.press("Settings");
    await app.press(/^Back up/);
    await app.field("Password").fill(PASSWORD);
    await app.press("Show");
    await expect(app.dialog).toContainText(Buffer.from(seed).toString("hex"));
  });

  test("shows its saved history with no server", async ({ app, context }) => {
    const golden = new URL("../../../tests/golden/1-wallets/synced.state", import.meta.url);
    await plant(app.page, "web-wallet", { seed: new Uint8Array(32).fill(1), chain: "abc" });
    await plant(app.page, "zcash-omr", { "web-wallet-abc": new Uint8Array(readFileSync(golden)) });
    for (const server of ["CHAIN", "DETECTOR"] as const) {
      await context.route(`${demoUrl(server)}/**`, (route) => route.abort("connectionrefused"));
    }
    await app.page.reload();
    await app.setPassword();
    await expect(app.total).toHaveText("2.49985");
    await expect(app.activity).toHaveText([/−2\.00015 ZEC/, /\+1 ZEC/, /\+3\.5 ZEC/]);
  });
});
