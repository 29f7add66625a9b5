/**
 * A wallet's pieces are under the keys `[name, offset]`. State of format 1 is one value under `name`,
 * until its first save.
 */

import * as check from "../../sdk-bridge/ts/check.js";
import { lockName } from "../../sdk-bridge/ts/locks.js";
import { assemble, builtIn, checkKept, type WalletStorage } from "../../sdk-bridge/ts/storage.js";

const DATABASE = "zcash-omr";
const STORE = "wallets";

function answer<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => {
      resolve(request.result);
    };
    request.onerror = () => {
      reject(request.error ?? new Error("IndexedDB refused a request"));
    };
  });
}

/** Does all of `work` or none, and waits until it is on disk. `work` may await only its requests. */
async function transact<T>(
  mode: IDBTransactionMode,
  work: (store: IDBObjectStore) => Promise<T>,
): Promise<T> {
  const opening = indexedDB.open(DATABASE, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await answer(opening);
  try {
    const transaction = database.transaction(STORE, mode, { durability: "strict" });
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => {
        reject(transaction.error ?? new Error("IndexedDB aborted the transaction"));
      };
    });
    const working = work(transaction.objectStore(STORE));
    working
      .catch(() => {
        transaction.abort();
      })
      .catch(() => undefined); // A failed request has aborted it already.
    const [result] = await Promise.all([working, committed]);
    return result;
  } finally {
    database.close();
  }
}

const offsetOf = (key: IDBValidKey): number => (key as [string, number])[1];

/** Storage in the browser's IndexedDB. Each `name` holds one wallet, open in one tab at a time. */
export function indexedDbStorage(name: string): WalletStorage {
  check.text("name", name);
  const between = (first: number, last: number): IDBKeyRange =>
    IDBKeyRange.bound([name, first], [name, last]);
  const unsplit = (store: IDBObjectStore): Promise<Uint8Array | undefined> =>
    answer(store.get(name) as IDBRequest<Uint8Array | undefined>);

  async function put(store: IDBObjectStore, offset: number, bytes: Uint8Array): Promise<void> {
    store.delete(name);
    store.delete(between(offset, Infinity));
    // A view would be stored with all of its buffer.
    await answer(store.put(new Uint8Array(bytes), [name, offset]));
  }

  return builtIn({
    load: () =>
      transact("readonly", async (store) => {
        const keys = await answer(store.getAllKeys(between(0, Infinity)));
        if (keys.length === 0) return unsplit(store);
        const values = await answer(store.getAll(between(0, Infinity)) as IDBRequest<Uint8Array[]>);
        return assemble(
          keys.map((key, i) => ({ offset: offsetOf(key), bytes: values[i] ?? new Uint8Array() })),
        );
      }),
    save: (state) => transact("readwrite", (store) => put(store, 0, state)),
    append: (keep, piece) =>
      transact("readwrite", async (store) => {
        // The user can clear the site's data under an open wallet.
        const last = await answer(store.openCursor(between(0, Infinity), "prev"));
        if (last) {
          checkKept(keep, offsetOf(last.key) + (last.value as Uint8Array).length);
        } else {
          const whole = (await unsplit(store)) ?? new Uint8Array();
          checkKept(keep, whole.length);
          await put(store, 0, whole);
        }
        await put(store, keep, piece);
      }),
    lock: () => lockName(`IndexedDB ${name}`),
  });
}
