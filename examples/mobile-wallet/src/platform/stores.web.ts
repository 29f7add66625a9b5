/** Where a browser keeps things. It has no secure store, and `setItem` is atomic. */

import type { KeyValueStore } from "react-native-zcash-omr";

export const store: Required<KeyValueStore> = {
  getItem: (key) => localStorage.getItem(key),
  setItem: (key, value) => localStorage.setItem(key, value),
  removeItem: (key) => localStorage.removeItem(key),
};

export const storedKeys = async (): Promise<string[]> => Object.keys(localStorage);

export const secrets = store;

export const SECRET_NOTE: string =
  "A browser has no secure store, so your keys are kept unencrypted. Use this only for test coins.";
