import "fake-indexeddb/auto";

import { mkdtemp, readdir, readFile, rm, stat, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";

import { expect, test } from "@jest/globals";
import jsQR from "jsqr";
import { PNG } from "pngjs";

import {
  deriveKeys,
  indexedDbStorage,
  openWallet,
  paymentUri,
  qrPng,
  qrSvg,
} from "../dist/index.js";
import { fileStorage } from "../dist/node.js";

const account = (account) => deriveKeys(new Uint8Array(32).fill(7), { network: "test", account });
const open = async (storage, number, birthday) =>
  openWallet({ keys: await account(number), birthday, detector: "http://127.0.0.1", storage });

async function keepsAWallet(storage) {
  expect(await storage().load()).toBeUndefined();
  await (await open(storage(), 0, 500)).close();
  const holder = await open(storage(), 0, 500);
  await expect(open(storage(), 0, 500)).rejects.toMatchObject({ code: "storage_in_use" });
  await holder.close();
  await expect(open(storage(), 1, 500)).rejects.toMatchObject({ code: "invalid_state" });
  const saved = await open(storage(), 0, "now");
  expect(saved.birthday).toBe(500);
  await saved.close();
}

test("a file keeps a wallet, privately and with nothing left beside it", async () => {
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-"));
  const path = join(folder, "new", "wallet");
  await keepsAWallet(() => fileStorage(path));
  expect([(await stat(path)).mode & 0o777, await readdir(join(folder, "new"))]).toEqual([
    0o600,
    ["wallet"],
  ]);
  await expect(open(fileStorage(folder), 0, 1)).rejects.toMatchObject({ code: "storage_failed" });
  await rm(folder, { recursive: true });
});

test("IndexedDB keeps a wallet for each name", async () => {
  await keepsAWallet(() => indexedDbStorage("first"));
  await keepsAWallet(() => indexedDbStorage("second"));
});

test("the console shows no handle or bytes of keys and wallets", async () => {
  const shown = inspect([await account(0), await open(undefined, 0, 1)], {
    showHidden: true,
    getters: true,
    depth: 9,
  });
  expect(shown).not.toMatch(/wbg|Uint8Array|ArrayBuffer/);
});

test("another library scans the PNG, and the SVG draws the same modules", async () => {
  const uri = await paymentUri({ address: await (await account(0)).address(), amount: 1n });
  const { data, width, height } = PNG.sync.read(Buffer.from(await qrPng(uri)));
  expect(jsQR(Uint8ClampedArray.from(data), width, height).data).toBe(uri);

  const dark = new Set();
  for (const [, from, y, to] of (await qrSvg(uri)).matchAll(/M(\d+) (\d+)H(\d+)/g)) {
    for (let x = Number(from); x < Number(to); x++) dark.add(4 * Number(y) * width + 4 * x);
  }
  const corners = Array.from({ length: width * height }, (_, i) => i).filter(
    (i) => i % 4 === 0 && Math.floor(i / width) % 4 === 0,
  );
  expect(corners.filter((i) => data[4 * i] === 0)).toEqual([...dark]);
});

test.each([4, 5])("a PNG at scale %i has one bit a pixel, and is small", async (scale) => {
  const address = await (await account(0)).address();
  const png = Buffer.from(await qrPng(address, { scale }));
  const { data, width, height, depth } = PNG.sync.read(png);
  const modules = Number(/viewBox="0 0 (\d+)/.exec(await qrSvg(address))[1]);
  expect([width, height, depth]).toEqual([modules * scale, modules * scale, 1]);
  expect(png.length).toBeLessThan((width * height) / 8 / 4);

  const isDark = (x, y) => data[4 * (y * width + x)] === 0;
  const isFilled = (x, y) => isDark(x, y) === isDark(x + scale - 1, y + scale - 1);
  const corners = Array.from({ length: modules }, (_, at) => at * scale);
  expect(corners.every((y) => corners.every((x) => isFilled(x, y)))).toBe(true);
  expect(jsQR(Uint8ClampedArray.from(data), width, height).data).toBe(address);
});

test("the licence of each bundled library ships with it", async () => {
  const read = (name) => readFile(new URL(`../dist/${name}`, import.meta.url), "utf8");
  const names = (text, pattern) => new Set([...text.matchAll(pattern)].map(([, name]) => name));
  const code = await Promise.all(["index.js", "node.js", "directory.js", "vault.js"].map(read));
  const bundled = names(code.join("\n"), /^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm);
  const licensed = names(await read("THIRD-PARTY-LICENSES"), /^# (\S+)$/gm);
  expect(bundled).toContain("fast-png");
  expect([...licensed]).toEqual(expect.arrayContaining([...bundled]));
});

test.each([qrPng, qrSvg])("%p names an option that it does not have", (draw) =>
  expect(draw("zcash:", { size: 8 })).rejects.toMatchObject({
    code: "invalid_argument",
    message: expect.stringContaining("size"),
  }),
);

test("a huge file is refused as the core refuses a small one, and a real state is let in", async () => {
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-"));
  const [other, real] = [join(folder, "other"), join(folder, "real")];
  await writeFile(other, "a film");
  for (const size of [100, 1e9]) {
    await truncate(other, size);
    await expect(open(fileStorage(other), 0, 500)).rejects.toMatchObject({
      code: "invalid_state",
      message: expect.stringContaining("this is not a saved zcash-omr wallet"),
    });
  }
  await (await open(fileStorage(real), 0, 500)).close();
  // The core takes what follows the last piece for one that a power cut tore.
  await truncate(real, 17 << 20);
  const reopened = await open(fileStorage(real), 0, "now");
  expect(reopened.birthday).toBe(500);
  await reopened.close();
  await rm(folder, { recursive: true });
});
