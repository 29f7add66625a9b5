// A store of strings, cut off at every write.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";

import { hex, keyValueStorage, openStorage, storeOver } from "./storages.mjs";

const open = (store) => openStorage(keyValueStorage(store, "wallet"));

/** Calls `after` with each write's value, once the store has it. */
function watched(store, after) {
  const watch = (write) => write && ((key, value) => write(key, value).then(() => after(value)));
  return { ...store, setItem: watch(store.setItem), removeItem: watch(store.removeItem) };
}

/** The keys that hold something, and that loading does not read. */
async function strays(items) {
  const unread = new Map(items);
  const getItem = (key) => (unread.delete(key), items.get(key));
  await keyValueStorage({ ...storeOver(items), getItem }, "wallet").load();
  return [...unread].filter(([, value]) => value !== "").map(([key]) => key);
}

/** Each adds `length` bytes, after those that it keeps: by default, all. */
const SAVES = [
  { keep: 0, length: 270_000 },
  { length: 100 },
  { length: 100 },
  { length: 140_000 },
  { keep: 0, length: 3000 },
  { keep: 2500, length: 135_000 },
  { keep: 0, length: 40 },
  { length: 40 },
  { length: 3000 },
];

for (const canRemove of [true, false]) {
  for (const start of ["empty", "format 1"]) {
    const name = `${start}, ${canRemove ? "with" : "with no"} removeItem`;
    test(`a cut after any write leaves the old state or the new, and no strays (${name})`, async () => {
      let state = start === "empty" ? undefined : randomBytes(150_000);
      const items = new Map(state && [["wallet", hex(state)]]);
      let cuts = [];
      const opened = await open(
        watched(storeOver(items, { canRemove }), () => cuts.push(new Map(items))),
      );
      assert.equal(hex(opened.state), hex(state));

      for (const { keep = state.length, length } of SAVES) {
        const [piece, old] = [randomBytes(length), hex(state)];
        state = Buffer.concat([state?.subarray(0, keep) ?? Buffer.alloc(0), piece]);
        cuts = [];
        await opened.write(keep, piece);
        assert.deepEqual(await strays(items), []);
        if (canRemove) assert.ok(![...items.values()].includes(""));

        const found = [];
        for (const cut of cuts) {
          const sweeping = [];
          const next = await open(
            watched(storeOver(cut, { canRemove }), () => sweeping.push(new Map(cut))),
          );
          found.push([old, hex(state)].indexOf(hex(next.state)));
          // Clearing up can be cut too.
          for (const again of [...sweeping]) {
            await (await open(storeOver(again, { canRemove }))).close();
            assert.deepEqual(await strays(again), []);
          }
          assert.deepEqual(await strays(cut), []);
          await next.write(next.state?.length ?? 0, Uint8Array.of(0xab));
          await next.close();
          const loaded = await keyValueStorage(storeOver(cut), "wallet").load();
          assert.ok(hex(loaded) === `${hex(next.state) ?? ""}ab`);
        }
        assert.match(found.join(""), /^0*1+$/);
      }
      await opened.close();
    });
  }
}

test("no value is over 1 MB, a save costs what it adds, and keys stay few", async () => {
  const [items, sizes] = [new Map(), []];
  const opened = await open(watched(storeOver(items), (value = "") => sizes.push(value.length)));
  let length = 3_000_000;
  await opened.write(0, randomBytes(length / 2));
  await opened.write(length / 2, randomBytes(length / 2));
  assert.ok(2 * Math.max(...sizes) <= 1_000_000, "in UTF-16 too");

  const keys = items.size;
  for (let save = 0; save < 200; save++, length += 100) {
    sizes.length = 0;
    await opened.write(length, randomBytes(100));
    assert.ok(sizes.reduce((sum, size) => sum + size) < 4500);
  }
  assert.ok(items.size <= keys + 10);
  assert.ok([...items.keys()].every((key) => /^wallet(\.[\w-]+)?$/.test(key)));
  await opened.close();
});

test("a store that is full keeps the old state, and takes a whole one later", async () => {
  const items = new Map();
  const store = storeOver(items);
  let room = 4;
  const setItem = (key, value) =>
    room-- > 0 ? store.setItem(key, value) : Promise.reject(new Error("full"));
  const opened = await open({ ...store, setItem });
  const state = randomBytes(5000);
  await opened.write(0, state);
  await assert.rejects(opened.write(5000, randomBytes(400_000)), { code: "storage_failed" });
  assert.equal(hex(await keyValueStorage(store, "wallet").load()), hex(state));
  room = Infinity;
  await opened.write(0, state);
  assert.deepEqual(await strays(items), []);
  await opened.close();
});

test("removing the wallet's key starts a new wallet, which clears the rest", async () => {
  const items = new Map([["wallet.settings", "the app's"]]);
  await keyValueStorage(storeOver(items), "wallet").save(randomBytes(200_000));
  items.delete("wallet");
  const opened = await open(storeOver(items));
  await opened.close();
  assert.deepEqual([opened.state, [...items.keys()]], [undefined, ["wallet.settings"]]);
});

test("a foreign item, or a lost piece, is an error and is left alone", async () => {
  const whole = new Map();
  await keyValueStorage(storeOver(whole), "wallet").save(randomBytes(200_000));
  const last = [...whole.keys()].findLast((key) => key !== "wallet");
  const changes = [
    ...["not ours", "null", '{"version":2}', "abc"].map((value) => ["wallet", value]),
    ...["", "zz", "00"].map((value) => [last, value]),
  ];
  for (const change of changes) {
    const items = new Map([...whole, change]);
    await assert.rejects(open(storeOver(items)), (error) => {
      return error.code === "storage_failed" && error.cause.name !== "StorageInUse";
    });
    assert.deepEqual(items, new Map([...whole, change]));
  }
});

test("a store whose calls give no promises works, and what is no store is refused", async () => {
  const items = new Map();
  const store = {
    getItem: (key) => items.get(key),
    setItem: (key, value) => items.set(key, value),
  };
  const state = randomBytes(5000);
  await keyValueStorage(store, "wallet").save(state);
  assert.equal(hex(await keyValueStorage(store, "wallet").load()), hex(state));
  for (const wrong of [null, {}, { ...store, removeItem: true }])
    assert.throws(() => keyValueStorage(wrong, "wallet"), { code: "invalid_argument" });
});
