import * as check from "../../sdk-bridge/ts/check.js";
import type { WalletStorage } from "../../sdk-bridge/ts/storage.js";

const DATABASE = "zcash-omr";
const STORE = "wallets";

/** Runs one request, and waits until its transaction is on disk. */
async function transact<T>(
  mode: IDBTransactionMode,
  ask: (store: IDBObjectStore) => IDBRequest<T>,
): Promise<T> {
  const database = await new Promise<IDBDatabase>((resolve, reject) => {
    const opening = indexedDB.open(DATABASE, 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onsuccess = () => {
      resolve(opening.result);
    };
    opening.onerror = () => {
      reject(opening.error ?? new Error("IndexedDB cannot be opened"));
    };
  });
  try {
    const transaction = database.transaction(STORE, mode, { durability: "strict" });
    const request = ask(transaction.objectStore(STORE));
    return await new Promise<T>((resolve, reject) => {
      transaction.oncomplete = () => {
        resolve(request.result);
      };
      transaction.onabort = () => {
        reject(transaction.error ?? new Error("IndexedDB aborted the transaction"));
      };
    });
  } finally {
    database.close();
  }
}

/** Storage in the browser's IndexedDB. Each `name` holds one wallet. */
export function indexedDbStorage(name: string): WalletStorage {
  check.text("name", name);
  return {
    load: () =>
      transact("readonly", (store) => store.get(name) as IDBRequest<Uint8Array | undefined>),
    async save(state) {
      await transact("readwrite", (store) => store.put(state, name));
    },
  };
}
