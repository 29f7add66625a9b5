// The state file, against other processes, kills and power cuts.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { lstat, open, readdir, readFile, rm, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { stateAfter } from "./saves.mjs";
import { BUNDLE, fileStorage, hex, isRefusal, newFolder, openStorage } from "./storages.mjs";

const WRITER = fileURLToPath(new URL("writer.mjs", import.meta.url));

function writer(t, path, task) {
  const child = spawn(process.execPath, [WRITER, BUNDLE, path, task], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const kill = () => (child.kill("SIGKILL"), exited);
  t.after(kill);
  return { exited, kill, line: async () => (await lines.next()).value };
}

test("another process is refused, and gets the file once its holder is killed", async (t) => {
  const folder = newFolder();
  const path = join(folder, "wallet");
  const holder = writer(t, path, "hold");
  assert.equal(await holder.line(), "opened");
  await assert.rejects(openStorage(fileStorage(path)), isRefusal);
  await holder.kill();

  const opened = await openStorage(fileStorage(path));
  assert.equal(await writer(t, path, "leave").line(), "refused");
  await opened.close();
  assert.deepEqual(await readdir(folder), []);
});

test("of processes that start together, one gets the file", async (t) => {
  const path = join(newFolder(), "wallet");
  const answers = await Promise.all([1, 2, 3].map(() => writer(t, path, "hold").line()));
  assert.deepEqual(answers.sort(), ["opened", "refused", "refused"]);
});

test("a cluster's workers do not share the file", async (t) => {
  assert.equal(await writer(t, join(newFolder(), "wallet"), "cluster").line(), "opened refused");
});

test("a wallet that is left open does not keep its process alive", async (t) => {
  const child = writer(t, join(newFolder(), "wallet"), "leave");
  assert.equal(await child.line(), "opened");
  assert.deepEqual(await child.exited, [0, null]);
});

test("a kill at any moment keeps every finished save, and leaves one file", async (t) => {
  const folder = newFolder();
  const path = join(folder, "wallet");
  for (let round = 0; round < 8; round++) {
    const child = writer(t, path, "write");
    assert.equal(await child.line(), "opened");
    let done = Number(await child.line());
    await pause(randomInt(40));
    await child.kill();
    for (let line; (line = await child.line()) !== undefined;) done = Number(line);

    const opened = await openStorage(fileStorage(path));
    const [state, before, after] = [opened.state, stateAfter(done), stateAfter(done + 1)];
    const isTorn = after.length > before.length && state.length > before.length;
    assert.ok(
      before.equals(state) || (isTorn ? after.subarray(0, state.length) : after).equals(state),
      `${state.length} bytes after save ${done}`,
    );
    await opened.close();
    assert.deepEqual(await readdir(folder), ["wallet"]);
  }
});

test("the next wallet removes a killed one's draft, and nothing else", async (t) => {
  const folder = newFolder();
  const others = ["wallet", "wallet.backup.tmp", `wallet2.${randomUUID()}.tmp`];
  for (const name of others) await writeFile(join(folder, name), "old");
  const child = writer(t, join(folder, "wallet"), "stall");
  assert.deepEqual([await child.line(), await child.line()], ["opened", "stalled"]);
  await child.kill();
  assert.ok((await readdir(folder)).some((name) => !others.includes(name) && /tmp$/.test(name)));

  const opened = await openStorage(fileStorage(join(folder, "wallet")));
  await opened.close();
  assert.deepEqual([String(opened.state), (await readdir(folder)).sort()], ["old", others]);
});

test("every write is flushed in an order that survives a power cut", async (t) => {
  const root = newFolder();
  const [folder, path] = [join(root, "new"), join(root, "new", "wallet")];
  const handle = await open(root);
  const prototype = Object.getPrototypeOf(handle);
  await handle.close();
  const flushes = [];
  function note(fd) {
    const flushed = fs.fstatSync(fd);
    const isRoot = flushed.ino === fs.statSync(root).ino;
    const what = flushed.isDirectory() ? (isRoot ? "root" : "folder") : `${flushed.size} bytes`;
    flushes.push(`${what}, file ${fs.existsSync(path) ? fs.readFileSync(path, "hex") : "absent"}`);
  }
  const [{ sync }, { fsync }] = [prototype, fs];
  t.mock.method(prototype, "sync", function () {
    note(this.fd);
    return sync.call(this);
  });
  t.mock.method(fs, "fsync", (fd, done) => {
    note(fd);
    fsync(fd, done);
  });
  // A copy keeps the `fsync` that it finds when it is imported.
  const copy = await import(`${BUNDLE}?flushes`);

  const opened = await openStorage(copy.fileStorage(path));
  await opened.write(0, Uint8Array.of(1, 2));
  const { ino, mode } = await stat(path);
  await opened.write(2, Uint8Array.of(3));
  await opened.write(1, Uint8Array.of(4));
  await opened.close();
  assert.deepEqual(flushes, [
    "root, file absent",
    "2 bytes, file absent",
    "folder, file 0102",
    "3 bytes, file 010203",
    "1 bytes, file 01",
    "2 bytes, file 0104",
  ]);
  assert.deepEqual([(await stat(path)).ino, mode & 0o777], [ino, 0o600]);
  assert.deepEqual(await readdir(folder), ["wallet"]);
});

test("a save that has no room fails, and leaves the old state", async () => {
  const path = join(newFolder(), "wallet");
  await writeFile(path, "old");
  // As on a full disk, the first write is cut short with no error, and only the next one fails.
  const limited = ["-c", 'ulimit -f 64 && exec "$@"', "sh", process.execPath, WRITER, BUNDLE];
  assert.match(String(execFileSync("sh", [...limited, path, "overfill"])), /cannot save.*EFBIG/);
  assert.equal(await readFile(path, "utf8"), "old");
  assert.deepEqual(await readdir(dirname(path)), ["wallet"]);
});

test("neither importing nor saving listens for the app's signals or its exit", async (t) => {
  const heard = [];
  const listen = (event) => heard.push(event);
  process.on("newListener", listen);
  t.after(() => process.off("newListener", listen));
  const copy = await import(`${BUNDLE}?signals`);
  await copy.fileStorage(join(newFolder(), "wallet")).save(Uint8Array.of(1));
  assert.deepEqual(heard, []);
});

test("a save makes a file that others could read private", async () => {
  const path = join(newFolder(), "wallet");
  await writeFile(path, "old", { mode: 0o644 });
  await fileStorage(path).save(Uint8Array.of(1));
  assert.equal((await stat(path)).mode & 0o777, 0o600);
});

test("links lead to one file with one lock, and stay links", async () => {
  const [folder, elsewhere] = [newFolder(), newFolder()];
  await symlink(join(folder, "wallet"), join(elsewhere, "link"));
  await symlink(folder, join(elsewhere, "folder"));
  const opened = await openStorage(fileStorage(join(elsewhere, "link")));
  for (const path of [join(folder, "wallet"), join(elsewhere, "folder", "wallet")])
    await assert.rejects(fileStorage(path).lock(), { name: "StorageInUse" });
  await opened.write(0, Uint8Array.of(7));
  await opened.close();
  assert.ok((await lstat(join(elsewhere, "link"))).isSymbolicLink());
  assert.equal(await readFile(join(folder, "wallet"), "hex"), "07");
});

test("a writer that the lock cannot reach is noticed, and not written over", async () => {
  const path = join(newFolder(), "wallet");
  const opened = await openStorage(fileStorage(path));
  await opened.write(0, Uint8Array.of(1, 2));
  await writeFile(path, Uint8Array.of(3, 4));
  for (const keep of [2, 0])
    await assert.rejects(opened.write(keep, Uint8Array.of(5)), /another program has written/);
  await opened.close();
  assert.equal(await readFile(path, "hex"), "0304");
});

test("a file that is deleted under its wallet is written again whole", async () => {
  const path = join(newFolder(), "wallet");
  const opened = await openStorage(fileStorage(path));
  await opened.write(0, Uint8Array.of(1));
  await rm(path);
  await assert.rejects(opened.write(1, Uint8Array.of(2)), { code: "storage_failed" });
  await opened.write(0, Uint8Array.of(1, 2));
  await opened.close();
  assert.equal(hex(await fileStorage(path).load()), "0102");
});

test("a folder is refused, and its lock is given back", async () => {
  const folder = newFolder();
  for (let round = 0; round < 2; round++)
    await assert.rejects(openStorage(fileStorage(folder)), {
      code: "storage_failed",
      message: /is a folder, and not a file/,
    });
});
