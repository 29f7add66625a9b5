// What every built-in storage promises, and what becomes of an app's own.

import "fake-indexeddb/auto";

import assert from "node:assert/strict";
import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { join } from "node:path";
import { describe, test } from "node:test";

import {
  BUNDLE,
  fileStorage,
  hex,
  indexedDbStorage,
  isRefusal,
  keyValueStorage,
  memoryStorage,
  newFolder,
  openStorage,
  storeOver,
} from "./storages.mjs";

const copy = await import(`${BUNDLE}?copy`);

/** Each makes a new place, and gives a function that makes storages on it, from a copy of the package. */
const PLACES = {
  memory() {
    const storage = memoryStorage();
    return () => storage;
  },
  file() {
    const path = join(newFolder(), "wallet");
    return (sdk = { fileStorage }) => sdk.fileStorage(path);
  },
  IndexedDB() {
    const name = randomUUID();
    return (sdk = { indexedDbStorage }) => sdk.indexedDbStorage(name);
  },
  "key-value"(options) {
    const items = new Map();
    return (sdk = { keyValueStorage }) => sdk.keyValueStorage(storeOver(items, options), "wallet");
  },
  "key-value with no removeItem": () => PLACES["key-value"]({ canRemove: false }),
};

for (const [kind, newPlace] of Object.entries(PLACES)) {
  describe(kind, { concurrency: true }, () => {
    test("random appends, cuts, replacements and reopenings give what was written", async () => {
      const storage = newPlace();
      let opened = await openStorage(storage());
      assert.equal(opened.state, undefined);
      let expected = Buffer.alloc(0);
      const steps = [];
      for (let step = 0; step < 60; step++) {
        const keep = [0, randomInt(expected.length + 1)][randomInt(8)] ?? expected.length;
        const length = 1 + randomInt([300_000, 5000, 5000][randomInt(12)] ?? 900);
        const piece = randomBytes(length + 2).subarray(1, -1);
        steps.push({ keep, length });
        await opened.write(keep, piece);
        expected = Buffer.concat([expected.subarray(0, keep), piece]);
        piece.fill(0);
        if (randomInt(3) > 0 && step < 59) continue;
        await opened.close();
        opened = await openStorage(storage());
        assert.ok(expected.equals(opened.state), JSON.stringify(steps));
      }
      await opened.close();
    });

    test("a second wallet is refused until the first has closed, from any copy", async () => {
      const storage = newPlace();
      const first = await openStorage(storage());
      await first.write(0, Uint8Array.of(1));
      await Promise.all([
        assert.rejects(openStorage(storage()), isRefusal),
        assert.rejects(copy.openStorage(storage(copy)), isRefusal),
      ]);
      await first.write(1, Uint8Array.of(2));
      await first.close();
      const second = await copy.openStorage(storage(copy));
      assert.equal(hex(second.state), "0102");
      await assert.rejects(first.write(2, Uint8Array.of(3)), { code: "storage_failed" });
      await second.close();
    });

    test("of many that lock at once, one wins, and a second release frees nothing", async () => {
      const storage = newPlace();
      const tries = await Promise.allSettled(Array.from({ length: 8 }, () => storage().lock()));
      const releases = tries.flatMap(({ value }) => value ?? []);
      assert.equal(releases.length, 1);
      await releases[0]();
      const release = await storage().lock();
      await releases[0]();
      await assert.rejects(storage().lock(), { name: "StorageInUse" });
      await release();
    });

    test("a wallet waits for one that is about to close", async () => {
      const storage = newPlace();
      const [first, next] = [await openStorage(storage()), storage()];
      const lock = () =>
        next.lock().catch((error) => first.close().then(() => Promise.reject(error)));
      await (await openStorage({ ...next, lock })).close();
    });

    test("two places are open side by side", async () => {
      const storages = [newPlace(), newPlace()];
      const opened = await Promise.all(storages.map((storage) => openStorage(storage())));
      for (const [i, one] of opened.entries()) await one.write(0, Uint8Array.of(i));
      for (const one of opened) await one.close();
      assert.deepEqual(
        [hex(await storages[0]().load()), hex(await storages[1]().load())],
        ["00", "01"],
      );
    });

    test("it refuses to keep more than it holds, and stays as it was", async () => {
      const storage = newPlace()();
      await assert.rejects(storage.append(1, Uint8Array.of(9)));
      assert.equal(await storage.load(), undefined);
      await storage.save(Uint8Array.of(1, 2));
      await assert.rejects(storage.append(3, Uint8Array.of(9)), /holds 2 bytes of the 3/);
      assert.equal(hex(await storage.load()), "0102");
    });

    test("a wrapper that spreads it sees every write", async () => {
      const inner = newPlace()();
      const flip = (bytes) => bytes?.map((byte) => ~byte);
      const load = async () => flip(await inner.load());
      const opened = await openStorage({
        ...inner,
        load,
        save: (state) => inner.save(flip(state)),
      });
      await opened.write(0, Uint8Array.of(1));
      await opened.write(1, Uint8Array.of(2));
      assert.equal(hex(await inner.load()), "fefd");
    });
  });
}

test("IndexedDB loads a state of format 1, and writes only what is added, strictly", async (t) => {
  const [name, state] = [randomUUID(), new Uint8Array(randomBytes(50_000))];
  await indexedDbStorage(name).load();
  const opening = indexedDB.open("zcash-omr", 1);
  await new Promise((resolve) => (opening.onsuccess = resolve));
  const inStore = (ask) => {
    const request = ask(opening.result.transaction("wallets", "readwrite").objectStore("wallets"));
    return new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  };
  const ownKeys = async () =>
    (await inStore((store) => store.getAllKeys())).filter((key) => [key].flat()[0] === name);
  await inStore((store) => store.put(state, name));

  const opened = await openStorage(indexedDbStorage(name));
  assert.equal(hex(opened.state), hex(state));
  await opened.write(50_000, Uint8Array.of(1));
  const put = t.mock.method(IDBObjectStore.prototype, "put");
  const transaction = t.mock.method(IDBDatabase.prototype, "transaction");
  await opened.write(50_001, state.subarray(0, 2));
  assert.deepEqual(
    put.mock.calls.map((call) => call.arguments[0].buffer.byteLength),
    [2],
  );
  assert.deepEqual(
    transaction.mock.calls.map((call) => call.arguments[2]),
    [{ durability: "strict" }],
  );
  assert.equal(
    hex(await indexedDbStorage(name).load()),
    `${hex(state)}01${hex(state.subarray(0, 2))}`,
  );

  await opened.write(0, Uint8Array.of(5));
  assert.deepEqual(await ownKeys(), [[name, 0]]);
  await opened.close();
});

test("an app's own load and save get the whole state, and a failed save changes nothing", async () => {
  const saved = [];
  const storage = {
    isFull: false,
    load: async () => Uint8Array.of(1, 2, 3),
    async save(state) {
      if (this.isFull) throw new Error("the disk is full");
      saved.push(hex(structuredClone(state, { transfer: [state.buffer] })));
    },
  };
  const opened = await openStorage(storage);
  await opened.write(2, Uint8Array.of(4));
  storage.isFull = true;
  await assert.rejects(opened.write(1, Uint8Array.of(9)), {
    code: "storage_failed",
    message: "cannot save the wallet's state: the disk is full",
  });
  storage.isFull = false;
  await opened.write(3, Uint8Array.of(5));
  await opened.write(0, Uint8Array.of(6));
  assert.deepEqual(saved, ["010204", "01020405", "06"]);
});

test("a storage that cannot be loaded is released", async () => {
  const { lock, save } = memoryStorage();
  const broken = { lock, save, load: () => Promise.reject(new Error("no")) };
  await assert.rejects(openStorage(broken), { code: "storage_failed" });
  await assert.rejects(openStorage({ lock, save, load: async () => "text" }), {
    code: "invalid_argument",
  });
  await (
    await lock()
  )();
});

test("what is not a storage is refused", async () => {
  const plain = { ...memoryStorage() };
  for (const storage of [
    null,
    {},
    { load: plain.load },
    { ...plain, append: 1 },
    { ...plain, lock: {} },
  ])
    await assert.rejects(openStorage(storage), { code: "invalid_argument" });
});
