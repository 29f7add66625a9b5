/** Where a browser keeps things. It has no secure store, and `setItem` is atomic. */

import type { KeyValueStore } from "react-native-zcash-omr";

export const store: KeyValueStore = {
  getItem: (key) => localStorage.getItem(key),
  setItem: (key, value) => localStorage.setItem(key, value),
  removeItem: (key) => localStorage.removeItem(key),
};

export const secrets = store;

export const SEED_NOTE: string =
  "A browser has no secure store, so the seed is in its local storage, unencrypted.";
