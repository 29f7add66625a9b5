type Awaitable<T> = T | Promise<T>;

/** A store of strings, such as AsyncStorage, `expo-sqlite/kv-store` or `localStorage`. */
export interface KeyValueStore {
  getItem(key: string): Awaitable<string | null | undefined>;
  setItem(key: string, value: string): Awaitable<unknown>;
  /** Without this, an item that is not needed is set to the empty string, and its key is used again. */
  removeItem?(key: string): Awaitable<unknown>;
}

/** The item, unless it is absent or has been emptied by `remove`. */
export async function read(store: KeyValueStore, key: string): Promise<string | undefined> {
  const value = await store.getItem(key);
  return value === null || value === "" ? undefined : value;
}

export async function remove(store: KeyValueStore, key: string): Promise<void> {
  await (store.removeItem ? store.removeItem(key) : store.setItem(key, ""));
}
