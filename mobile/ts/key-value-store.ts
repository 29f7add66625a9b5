/**
 * A store of strings, such as AsyncStorage, `expo-sqlite/kv-store` or `localStorage`. Each method may
 * answer at once or with a promise.
 */
export interface KeyValueStore {
  /** Gives the value under `key`, or `null` or `undefined` if there is none. */
  getItem(key: string): string | null | undefined | Promise<string | null | undefined>;
  /**
   * Puts `value` under `key`. For a wallet to survive a crash, the store must make each write whole or
   * not at all, and keep writes in order, as SQLite does.
   */
  setItem(key: string, value: string): unknown;
  /**
   * Deletes `key`. Without this method, an item that is no longer needed is set to the empty string,
   * and its key is used again.
   */
  removeItem?(key: string): unknown;
}

/** The item, unless it is absent or has been emptied by `remove`. */
export async function read(store: KeyValueStore, key: string): Promise<string | undefined> {
  const value = await store.getItem(key);
  return value === null || value === "" ? undefined : value;
}

export async function remove(store: KeyValueStore, key: string): Promise<void> {
  await (store.removeItem ? store.removeItem(key) : store.setItem(key, ""));
}
