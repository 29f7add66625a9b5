// The vault at real parameters, against the real detector.

import { inspect } from "node:util";

import { afterAll, beforeAll, expect, test } from "@jest/globals";

import { startServices } from "../../tests/support/services.mjs";
import { openVault } from "../dist/vault.js";

let services;
beforeAll(
  async () => void (services = await startServices({ detectorArgs: ["--max-vaults", "2"] })),
);
afterAll(() => services.stop());

const bytes = (text) => Uint8Array.from(Buffer.from(text));
const open = (account, options) =>
  openVault(new Uint8Array(32).fill(5), {
    network: "regtest",
    account,
    detector: services.detectorUrl,
    capacity: 200,
    maxValueBytes: 100,
    ...options,
  });
const failsWith = (promise, code) => expect(promise).rejects.toMatchObject({ code });

test("a phrase's text is no seed", async () => {
  const options = { network: "regtest", detector: services.detectorUrl };
  await failsWith(openVault(bytes(`${"abandon ".repeat(11)}about`), options), "invalid_key");
});

test("the seed alone restores a vault, through an eviction that reports its progress", async () => {
  const first = await open(0);
  expect([await first.get("contact/0"), await first.list()]).toEqual([undefined, []]);
  // They take their turns, and each value is copied at once.
  const value = bytes("00");
  const puts = Array.from({ length: 249 }, (_, i) => first.put(`contact/${i}`, value.fill(i)));
  await Promise.all(puts);
  await first.close();
  await failsWith(first.get("contact/0"), "disposed");

  const [second, steps] = [await open(0, { capacity: 5000 }), new Set()];
  const onProgress = ({ phase, done, total }) => steps.add(`${phase} ${done}/${total}`);
  expect(await second.get("contact/7", { onProgress })).toEqual(Uint8Array.of(7, 7));
  const evicting = [0, 1, 2, 3, 4, 5].map((done) => `evicting ${done}/6`);
  expect([...steps]).toEqual(["opening 0/1", ...evicting, "accessing 0/2", "accessing 1/2"]);

  await failsWith(second.put("one more", value), "vault_full");
  expect([await second.delete("contact/8"), await second.delete("contact/8")]).toEqual([
    true,
    false,
  ]);
  await second.put("é 🦓", bytes(""));
  expect([await second.get("é 🦓"), await second.get("contact/248")]).toEqual([
    bytes(""),
    Uint8Array.of(248, 248),
  ]);
  expect((await second.list()).slice(-2)).toEqual(["contact/99", "é 🦓"]);
});

test("a second device that writes at the same time gets a conflict", async () => {
  const fast = await open(1);
  await fast.put("label", bytes("first"));
  const overtaken = async (url, init) => {
    if (url.endsWith("/read")) await fast.put("label", bytes("fast"));
    return fetch(url, init);
  };
  await failsWith((await open(1, { fetch: overtaken })).put("label", bytes("slow")), "conflict");
  expect(await fast.get("label")).toEqual(bytes("fast"));
});

test("bad input has a code, and costs nothing", async () => {
  const vault = await open(1);
  await failsWith(vault.get(""), "invalid_argument");
  await failsWith(vault.get("\ud800"), "invalid_argument");
  await failsWith(vault.get("n".repeat(129)), "too_large");
  await failsWith(vault.put("label", "text"), "invalid_argument");
  await failsWith(vault.put("label", new Uint8Array(101)), "too_large");
  await failsWith(vault.get("label", { signal: AbortSignal.abort() }), "aborted");
  await failsWith(open(0, { capacity: 16_000 }), "invalid_argument");
  await expect((await open(2)).put("a", bytes("b"))).rejects.toThrow("no more vaults");
  expect(await vault.get("label")).toEqual(bytes("fast"));
  expect(inspect(vault, { showHidden: true, depth: 9 })).not.toMatch(/wbg|Uint8Array/);
});

test("unknown options and bad URLs are refused by name", async () => {
  const names = async (promise, name) => {
    await failsWith(promise, "invalid_argument");
    await expect(promise).rejects.toThrow(name);
  };
  await names(open(1, { max_value_bytes: 5 }), "max_value_bytes");
  await names(open(1, { originalUrl: "omr.example" }), "originalUrl");
  await names((await open(1)).list({ onprogress() {} }), "onprogress");
});

test("a vault is found under any spelling of its URL, and after a move by its original one", async () => {
  const spelt = await open(1, { detector: `${services.detectorUrl.toUpperCase()}/` });
  expect(await spelt.get("label")).toEqual(bytes("fast"));

  const moved = {
    detector: "https://new.example",
    fetch: (url, init) => fetch(url.replace("https://new.example", services.detectorUrl), init),
  };
  expect(await (await open(1, moved)).status()).toEqual({ exists: false });
  const found = await open(1, { ...moved, originalUrl: services.detectorUrl });
  expect([await found.status(), await found.list()]).toEqual([{ exists: true }, ["label"]]);
});

test("erasing frees the place, and a device that was open is told", async () => {
  const [eraser, other] = [await open(1), await open(1)];
  await other.list();
  expect([await eraser.erase(), await eraser.erase(), await eraser.list()]).toEqual([
    true,
    false,
    [],
  ]);
  await failsWith(other.put("label", bytes("late")), "vault_gone");
  await (await open(2)).put("a", bytes("b"));
});
