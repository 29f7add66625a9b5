/**
 * A wallet's pieces are under the keys `[name, offset]`. State of format 1 is one value under `name`,
 * until its first save.
 */

import { openDB, type DBSchema, type IDBPObjectStore } from "idb";

import * as check from "../../sdk-bridge/ts/check.js";
import { lockName } from "../../sdk-bridge/ts/locks.js";
import {
  assemble,
  builtIn,
  checkKept,
  refuseOptions,
  type WalletStorage,
} from "../../sdk-bridge/ts/storage.js";

const DATABASE = "zcash-omr";
const STORE = "wallets";

type PieceKey = [name: string, offset: number];

interface Schema extends DBSchema {
  [STORE]: { key: string | PieceKey; value: Uint8Array };
}

type Store<Mode extends IDBTransactionMode> = IDBPObjectStore<
  Schema,
  [typeof STORE],
  typeof STORE,
  Mode
>;

/** Does all of `work` or none, and waits until it is on disk. `work` may await only its requests. */
async function transact<Mode extends IDBTransactionMode, T>(
  mode: Mode,
  work: (store: Store<Mode>) => Promise<T>,
): Promise<T> {
  const database = await openDB<Schema>(DATABASE, 1, {
    upgrade: (created) => created.createObjectStore(STORE),
  });
  try {
    const transaction = database.transaction(STORE, mode, { durability: "strict" });
    const working = work(transaction.store);
    working
      .catch(() => {
        transaction.abort();
      })
      .catch(() => undefined); // A failed request has aborted it already.
    const [result] = await Promise.all([working, transaction.done]);
    return result;
  } finally {
    database.close();
  }
}

const offsetOf = (key: string | PieceKey): number => (key as PieceKey)[1];

/**
 * Makes a storage in the browser's IndexedDB. Each `name` holds one wallet, which one tab or worker
 * can have open at a time. Only `zcash-omr` has this function.
 *
 * It locks with Web Locks. A page that is served over plain HTTP has none, and asks the other tabs
 * over a `BroadcastChannel`, which a frozen tab cannot answer.
 *
 * @category Storage
 */
export function indexedDbStorage(name: string): WalletStorage;
export function indexedDbStorage(name: string, options?: unknown): WalletStorage {
  check.text("name", name);
  refuseOptions("indexedDbStorage", options);
  const from = (offset: number): IDBKeyRange => IDBKeyRange.bound([name, offset], [name, Infinity]);

  async function put(store: Store<"readwrite">, offset: number, bytes: Uint8Array): Promise<void> {
    // A view would be stored with all of its buffer.
    const copy = new Uint8Array(bytes);
    await store.delete(name);
    await store.delete(from(offset));
    await store.put(copy, [name, offset]);
  }

  return builtIn({
    load: () =>
      transact("readonly", async (store) => {
        const keys = await store.getAllKeys(from(0));
        if (keys.length === 0) return store.get(name);
        const values = await store.getAll(from(0));
        return assemble(
          keys.map((key, i) => ({ offset: offsetOf(key), bytes: values[i] ?? new Uint8Array() })),
        );
      }),
    save: (state) => transact("readwrite", (store) => put(store, 0, state)),
    append: (keep, piece) =>
      transact("readwrite", async (store) => {
        // The user can clear the site's data under an open wallet.
        const last = await store.openCursor(from(0), "prev");
        if (last) {
          checkKept(keep, offsetOf(last.key) + last.value.length);
        } else {
          const whole = (await store.get(name)) ?? new Uint8Array();
          checkKept(keep, whole.length);
          await put(store, 0, whole);
        }
        await put(store, keep, piece);
      }),
    lock: () => lockName(`IndexedDB ${name}`),
  });
}
