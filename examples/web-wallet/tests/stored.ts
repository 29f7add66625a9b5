/** The page's IndexedDB, read and written behind the app's back. */

import type { Page } from "@playwright/test";

const STORES = { "web-wallet": "profile", "zcash-omr": "wallets" };
type Database = keyof typeof STORES;

/** Replaces all that a database holds. */
export async function plant(page: Page, name: Database, values: Record<string, unknown>) {
  await page.evaluate(
    async ([name, store, values]) => {
      const opening = indexedDB.open(name);
      opening.onupgradeneeded = () => opening.result.createObjectStore(store);
      await new Promise((resolve) => (opening.onsuccess = resolve));
      const objects = opening.result.transaction(store, "readwrite").objectStore(store);
      objects.clear();
      for (const [key, value] of Object.entries(values)) objects.put(value, key);
      await new Promise((resolve) => (objects.transaction.oncomplete = resolve));
      opening.result.close();
    },
    [name, STORES[name], values] as const,
  );
}

/** All that the app's own database holds, by key. */
export function profileStore(page: Page): Promise<Record<string, Record<string, unknown>>> {
  return page.evaluate(async () => {
    const opening = indexedDB.open("web-wallet");
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const objects = opening.result.transaction("profile").objectStore("profile");
    const [keys, values] = [objects.getAllKeys(), objects.getAll()];
    await new Promise((resolve) => (objects.transaction.oncomplete = resolve));
    opening.result.close();
    return Object.fromEntries(keys.result.map((key, i) => [key, values.result[i]]));
  });
}
