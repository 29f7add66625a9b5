import * as check from "../../sdk-bridge/ts/check.js";
import type { Awaitable } from "../../sdk-bridge/ts/core.js";
import { fromHex, toHex } from "../../sdk-bridge/ts/json.js";
import type { WalletStorage } from "../../sdk-bridge/ts/storage.js";

/** A store of strings, such as AsyncStorage, `expo-sqlite/kv-store` or `localStorage`. */
export interface KeyValueStore {
  getItem(key: string): Awaitable<string | null | undefined>;
  setItem(key: string, value: string): Awaitable<unknown>;
}

/** Keeps a wallet's encrypted state under one key, in hex. Give each wallet its own key. */
export function keyValueStorage(store: KeyValueStore, key: string): WalletStorage {
  const methods = check.object("store", store) as Record<keyof KeyValueStore, unknown>;
  check.callback("store.getItem", methods.getItem);
  check.callback("store.setItem", methods.setItem);
  check.text("key", key);
  return {
    async load() {
      const hex = await store.getItem(key);
      if (hex === null || hex === undefined) return undefined;
      if (hex.length % 2 !== 0 || /[^0-9a-f]/.test(hex))
        throw new Error(`the item ${key} holds something else`);
      return fromHex(hex);
    },
    async save(state) {
      await store.setItem(key, toHex(state));
    },
  };
}
