/** Gives a key of a store to one wallet. The lock is not in the store, so it ends with the app. */

import { inUse, lockName, once, sharedMap, type Release } from "../../sdk-bridge/ts/locks.js";
import { read, remove, type KeyValueStore } from "./key-value-store.js";

/** All that this program holds of one key, in whichever stores. */
interface Holding {
  stores: Set<KeyValueStore>;
  /** Other tabs cannot tell which store is meant, so they are refused the key in all. */
  releaseName?: Release | undefined;
  /** Taking and releasing go one at a time. */
  turn: Promise<unknown>;
}

/** Two objects can front one store, as adapters do. Then what is written to one shows in the other. */
async function isAmong(store: KeyValueStore, others: Holding["stores"], probe: string) {
  if (others.has(store)) return true;
  if (others.size === 0) return false;
  const mark = String(Math.random());
  await store.setItem(probe, mark);
  try {
    for (const other of others) if ((await read(other, probe)) === mark) return true;
    return false;
  } finally {
    await remove(store, probe);
  }
}

export function lockKey(store: KeyValueStore, key: string): Promise<Release> {
  const holdings = sharedMap<Holding>("keys");
  const holding: Holding = holdings.get(key) ?? { stores: new Set(), turn: Promise.resolve() };
  holdings.set(key, holding);

  function inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = holding.turn.then(task).finally(async () => {
      if (holding.stores.size > 0) return;
      await holding.releaseName?.();
      holding.releaseName = undefined;
    });
    holding.turn = result.catch(() => undefined);
    return result;
  }

  const release = (): Promise<void> =>
    inTurn(() => {
      holding.stores.delete(store);
      return Promise.resolve();
    });

  return inTurn(async () => {
    holding.releaseName ??= await lockName(`key ${key}`);
    const probe = `${key}.probe`;
    if ((await read(store, probe)) !== undefined) await remove(store, probe);
    if (await isAmong(store, holding.stores, probe)) throw inUse();
    holding.stores.add(store);
    return once(release);
  });
}
