/** The seed and the settings, in IndexedDB. A wallet for real money would encrypt the seed. */

import { createStore, get, set, update } from "idb-keyval";
import type { Settings } from "../model";
import { chainId } from "./chain";

const SEED_BYTES = 32;
const store = createStore("web-wallet", "profile");

/** The seed, made on first use. One transaction does both, so that two tabs agree on it. */
export async function loadSeed(): Promise<Uint8Array> {
  let seed: Uint8Array = crypto.getRandomValues(new Uint8Array(SEED_BYTES));
  await update<Uint8Array>("seed", (saved) => (seed = saved ?? seed), store);
  return seed;
}

export async function loadSettings(): Promise<Settings> {
  return (await get<Settings>("settings", store)) ?? { addressIndex: 0, clueKey: true };
}

export function saveSettings(settings: Settings): Promise<void> {
  return set("settings", settings, store);
}

/** The name of the SDK's storage. Each run of the demo is a new chain, and starts a new history. */
export async function storageName(): Promise<string> {
  const id = await chainId().catch(() => undefined);
  if (id !== undefined) await set("chain", id, store);
  return `web-wallet-${id ?? (await get<string>("chain", store)) ?? "unknown-chain"}`;
}
