// Paths, files and arguments that are not what a storage needs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { lstat, mkdir, readdir, stat, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import {
  fileStorage,
  hex,
  indexedDbStorage,
  keyValueStorage,
  memoryStorage,
  newFolder,
  openStorage,
  storeOver,
} from "./storages.mjs";

const GIB = 2 ** 30;
const LARGE = 17 << 20;

/** It takes no room on the disk. */
async function sparseFile(start, size) {
  const path = join(newFolder(), "wallet");
  await writeFile(path, start);
  await truncate(path, size);
  return path;
}

for (const [start, size, code] of [
  ["a film", 1e9, "invalid_state"],
  ["", GIB, "invalid_state"],
  ["ZOMRW\x02", GIB + 1, "too_large"],
  ["a disk image", 5 * GIB, "too_large"],
]) {
  test(`a file of ${size} bytes gives ${code}, and is neither read, changed nor kept locked`, async () => {
    const path = await sparseFile(start, size);
    const before = process.resourceUsage().maxRSS;
    for (const storage of [fileStorage(path), { ...fileStorage(path) }, fileStorage(path)])
      await assert.rejects(openStorage(storage), { code });
    assert.ok(process.resourceUsage().maxRSS - before < 50_000, "kilobytes of memory");
    assert.equal((await stat(path)).size, size);
  });
}

test("a large state of either format loads whole", async () => {
  for (const start of ["ZOMRW\x01", "ZOMRW\x02"]) {
    const { state, close } = await openStorage(fileStorage(await sparseFile(start, LARGE)));
    assert.deepEqual([state.length, String(state.subarray(0, 6))], [LARGE, start]);
    await close();
  }
});

test("a wrapper may store a large state in a form of its own, within the limit", async () => {
  async function wrapped(size) {
    const inner = fileStorage(await sparseFile("own:ZOMRW", size));
    return { ...inner, load: async () => (await inner.load()).subarray(4) };
  }
  assert.equal((await openStorage(await wrapped(LARGE))).state.length, LARGE - 4);
  await assert.rejects(openStorage(await wrapped(GIB + 1)), /over the limit of 1 GiB/);
});

test("a pipe is neither waited for nor replaced", async () => {
  const path = join(newFolder(), "pipe");
  execFileSync("mkfifo", [path]);
  const message = /is a device or a pipe, and not a file/;
  await assert.rejects(openStorage(fileStorage(path)), { code: "storage_failed", message });
  await assert.rejects(fileStorage(path).load(), message);
  await assert.rejects(fileStorage(path).save(Uint8Array.of(1)), message);
  assert.ok((await lstat(path)).isFIFO());
});

test("a path that names no file, or that needs a shell, is refused by name", () => {
  const refused = (path, message) =>
    assert.throws(() => fileStorage(path), { code: "invalid_argument", message });
  for (const path of ["", " ", "a\0b", "wallets/"])
    refused(path, /^path must be the name of a file/);
  for (const path of ["~", "~/x", "~\\x", "~alice/x"]) refused(path, /^path .*"~".*homedir/);
});

test("a state in a folder named ~ opens as the refusal says, and other tildes are plain", async (t) => {
  const [folder, before] = [newFolder(), process.cwd()];
  process.chdir(folder);
  t.after(() => process.chdir(before));
  await mkdir("~");
  await writeFile("~/x", Uint8Array.of(7));
  assert.equal(hex(await fileStorage("./~/x").load()), "07");
  for (const path of ["~wallet", "wallet~"]) await fileStorage(path).save(Uint8Array.of(1));
  assert.deepEqual((await readdir(folder)).sort(), ["wallet~", "~", "~wallet"]);
});

test("each storage refuses an option by name", () => {
  const options = { password: "secret" };
  const makers = {
    memoryStorage: () => memoryStorage(options),
    fileStorage: () => fileStorage("wallet", options),
    indexedDbStorage: () => indexedDbStorage("wallet", options),
    keyValueStorage: () => keyValueStorage(storeOver(new Map()), "wallet", options),
  };
  for (const [name, make] of Object.entries(makers)) {
    const message = `${name} has no option password, nor any other`;
    assert.throws(make, { code: "invalid_argument", message });
  }
  assert.equal(["first", "second"].map(fileStorage).length, 2);
});
