// The browser guide's wallet: type-checked, built and served by Vite, and used in Chromium.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { chromium, expect as expectBriefly } from "@playwright/test";
import jsQR from "jsqr";
import { PNG } from "pngjs";
import { preview } from "vite";

import { OFFLINE } from "../package/browser.mjs";
import { ROOT, run } from "../package/run.mjs";
import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { projectOf } from "./programs.mjs";

const GUIDE = "docs/guides/browser.md";
const MEMO = "<b>Welcome</b>";

// This only ends a hang.
const expect = expectBriefly.configure({ timeout: 300_000 });

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

async function serveGuide(t, detectorUrl) {
  const root = await projectOf(t, GUIDE);
  await run(["node_modules/.bin/tsc"], root);
  await run(["node_modules/.bin/vite", "build"], root, { DETECTOR: detectorUrl });
  const server = await preview({ root, preview: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  return server.resolvedUrls.local[0];
}

/** Creates a wallet, with one slip in typing its phrase back. */
async function create(page) {
  await press(page, "Create a new wallet");
  await expect(page.locator("#words")).toBeVisible();
  const phrase = await page.locator("#words").textContent();
  await press(page, "I have written them down");
  await page.locator("#phrase").fill(`${phrase} zoo`);
  await press(page, "Open the wallet");
  await expect(page.locator("#setup output")).toContainText("not the words");
  await page.locator("#phrase").fill(phrase);
  await press(page, "Open the wallet");
  await expect(page.locator("#status")).toContainText("Synced");
  return { phrase, address: await page.locator("#address").inputValue() };
}

test("the browser guide's wallet receives, survives a reload, sends and is restored", async (t) => {
  const services = await startServices();
  t.after(services.stop);
  const chain = demoChain(services);
  const url = await serveGuide(t, services.detectorUrl);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
  t.after(() => browser.close());

  const errors = [];
  async function open(profile) {
    const page = await profile.newPage();
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (/Content.Security.Policy/i.test(message.text())) errors.push(message.text());
    });
    await page.goto(url);
    return page;
  }
  const guide = await readFile(join(ROOT, GUIDE), "utf8");
  async function shows(locator, ...lines) {
    for (const line of lines) {
      assert.ok(guide.includes(line), `the guide quotes "${line}"`);
      await expect(locator).toContainText(line);
    }
  }

  const profile = await browser.newContext();
  const page = await open(profile);
  await expect(page.locator("meta[http-equiv]")).toHaveAttribute("content", /default-src 'none'/);
  const alice = await create(page);
  const { data, width, height } = PNG.sync.read(await page.locator("#qr").screenshot());
  assert.equal(jsQR(data, width, height)?.data, alice.address);

  // Only the watch can find this payment.
  await chain.pay(alice.address, 100_000_000n, { memo: MEMO });
  const bobsPage = await open(await browser.newContext());
  const bob = await create(bobsPage);
  await shows(page.locator("#balance"), "1 ZEC, of which 1 ZEC can be spent");
  await shows(page.locator("#history"), "Received 1 ZEC (mined)");
  await expect(page.locator("#history")).toContainText(`Memo: ${MEMO}`);

  const stored = await page.evaluate(() => Object.values(localStorage).map((v) => JSON.parse(v)));
  assert.deepEqual(stored.map(Object.keys), [["viewingKey", "birthday"]]);

  // With the detector cut off, the history can come only from IndexedDB.
  await page.route(`${services.detectorUrl}/**`, (route) => route.abort());
  await page.reload();
  await expect(page.locator("#history")).toContainText(MEMO);
  await page.unrouteAll();

  const secondTab = await open(profile);
  await expect(secondTab.locator("#status")).toContainText("open in another tab");

  await page.locator("#to").fill(bob.address);
  await page.locator("#amount").fill("0.25");
  await page.locator("#memo").fill("Lunch");
  await press(page, "Review");
  await expect(page.locator("#review")).toBeVisible();
  await press(page, "Cancel");
  await expect(page.locator("#pay output")).toBeEmpty();
  await press(page, "Review");
  await shows(
    page.locator("#terms"),
    "Pay 0.25 ZEC to uregtest1",
    "The fee is 0.00015 ZEC, which makes 0.25015 ZEC in all.",
    "Everyone will see that the transaction has 3 actions, which is more than usual.",
  );
  await page.locator("#signer").fill(bob.phrase);
  await press(page, "Send");
  await expect(page.locator("#confirm output")).toContainText("seed");
  await page.locator("#signer").fill(alice.phrase);
  await press(page, "Send");
  await expect(page.locator("#review")).toBeHidden();
  await expect(page.locator("#history")).toContainText("Sent 0.25015 ZEC");

  await chain.catchUp();
  await page.close();
  await expect(secondTab.locator("#history")).toContainText("Sent 0.25015 ZEC (mined)");
  await expect(secondTab.locator("#balance")).toHaveText(/^0\.74985 ZEC, .* spent$/);

  const restored = await open(await browser.newContext());
  await restored.locator("#phrase").fill(bob.phrase);
  await restored.locator("#since").fill("2024-01-01");
  await press(restored, "Open the wallet");
  await expect(restored.locator("#history")).toContainText("Received 0.25 ZEC (mined)Memo: Lunch");
  assert.deepEqual(errors, []);
});
