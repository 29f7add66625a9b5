import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { expect } from "@playwright/test";
import { parsePayment, qrPng, removeClueKey } from "zcash-omr";
import { prepareZXingModule, readBarcodes } from "zxing-wasm/reader";

import { test, type Phone } from "./phone";

const ADDRESSES = 12;

const zxing = createRequire(import.meta.url).resolve("zxing-wasm/reader/zxing_reader.wasm");
prepareZXingModule({ overrides: { wasmBinary: new Uint8Array(readFileSync(zxing)).buffer } });

async function readCode(app: Phone): Promise<string | undefined> {
  return (await readBarcodes(await app.photographCode(), { formats: ["QRCode"] }))[0]?.text;
}

test("the code, its card and the copy hold the same address and amount", async ({ user }) => {
  const { app, address } = await user();
  await app.press("Receive");
  await expect(app.part("address")).toContainText(address.slice(0, "uregtest1".length + 20));
  await app.shoot("receive", "desktop");

  await app.press("Set amount");
  for (const [typed, card, amount] of [
    ["12.5", "12.5 ZEC", 1_250_000_000n],
    ["12.5x", "Any amount", null],
    ["0,00000001", "0.00000001 ZEC", 1n],
    ["0.000000011", "Any amount", null],
    ["3", "3 ZEC", 300_000_000n],
  ] as const) {
    await app.field("Amount in ZEC").fill(typed);
    await expect(app.part("asked")).toHaveText(card);
    await expect(app.alert).toHaveCount(amount === null ? 1 : 0);
    const text = await app.copy();
    expect(await readCode(app)).toBe(text);
    expect((await parsePayment(text)).payments).toMatchObject([{ address, amount }]);
  }

  await app.choose("Plain");
  await app.press("Clear");
  await expect(app.part("asked")).toHaveText("Any amount");
  const plain = await removeClueKey(address);
  expect([await app.copy(), await readCode(app)]).toEqual([plain, plain]);
  await app.shoot("receive-plain");
});

test("a denied camera is explained in view, and pasting still works", async ({ user }) => {
  const { app, address } = await user();
  await app.press("Send", "Scan a code");
  await expect(app.alert).toContainText("Camera access was denied");
  await expect(app.alert).toBeInViewport({ ratio: 1 });
  await app.shoot("camera-denied");
  await app.page.evaluate((text) => navigator.clipboard.writeText(text), address);
  await app.press("Paste instead", "Paste");
  await expect(app.part("payee")).toContainText("with a clue key");
});

test.describe("with a camera", () => {
  test.use({ hasCamera: true });

  test("a code that cannot be paid is named in view, and scanning goes on", async ({
    user,
    film,
  }) => {
    const { app } = await user();
    await app.press("Send");
    for (const [text, complaint] of Object.entries({
      "https://example.com/menu": "That is not a Zcash code",
      t1Hsc1LR8yKnbbe3twRp88p6vFfC5t7DLbs: "That code cannot be paid",
    })) {
      await film(await qrPng(text, { scale: 10 }));
      await app.press("Scan a code");
      await expect(app.alert).toContainText(complaint);
      await expect(app.alert).toBeInViewport({ ratio: 1 });
      await expect(app.page.locator("video")).toBeInViewport({ ratio: 0.99 });
      await app.shoot("scan-refused");
      await app.press("Back");
      await expect(app.page.locator("video")).toHaveCount(0);
    }
  });

  test("the camera reads the code of each new address", async ({ user, film }) => {
    const { app } = await user();
    for (let count = 0; count < ADDRESSES; count++) {
      await app.press("Receive");
      const last = await app.copy();
      await app.press("New address");
      await expect(app.button("Copy")).toBeEnabled();
      const address = await app.copy();
      expect(address).not.toBe(last);
      await film(await app.photographCode());
      await app.press("Back", "Send", "Scan a code");
      await expect(app.field("To")).toHaveValue(address);
      await app.press("Back");
    }
  });
});
