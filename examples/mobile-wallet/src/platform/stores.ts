/** Where a phone keeps things. */

import * as SecureStore from "expo-secure-store";
import Sqlite from "expo-sqlite/kv-store";
import type { KeyValueStore } from "react-native-zcash-omr";

const THIS_DEVICE = { keychainAccessible: SecureStore.WHEN_UNLOCKED_THIS_DEVICE_ONLY };

/** The Keychain or the Android Keystore. An item holds about 2 kB: a phrase, but no wallet. */
export const secrets: Required<KeyValueStore> = {
  getItem: (key) => SecureStore.getItemAsync(key, THIS_DEVICE),
  setItem: (key, value) => SecureStore.setItemAsync(key, value, THIS_DEVICE),
  removeItem: (key) => SecureStore.deleteItemAsync(key, THIS_DEVICE),
};

/** Each write is one SQLite statement, so a killed app finds the old value or the new. */
export const store: Required<KeyValueStore> = Sqlite;

export const storedKeys = (): Promise<string[]> => Sqlite.getAllKeys();

export const SECRET_NOTE: string = "Your keys stay in this phone’s secure store.";
