/** The seed, the servers, and the wallet that they make. */

import { getRandomValues } from "expo-crypto";
import {
  deriveKeys,
  keyValueStorage,
  openWallet,
  type Keys,
  type Wallet,
} from "react-native-zcash-omr";

import { secrets, store } from "../platform/stores";
import { chainId, NETWORK } from "./chain";

const SEED_BYTES = 32;
export const BIRTHDAY = 1;

export interface Servers {
  chain: string;
  detector: string;
  /** On mainnet a wallet needs this, or `trustDetector`. */
  lightwalletd?: string;
}

export interface Connection extends Servers {
  /** Each run of the demo chain is a new chain, and gets a history of its own. */
  chainId: string;
}

export interface Account {
  keys: Keys;
  /** `null` until the user has chosen servers. */
  connection: Connection | null;
}

export const DEFAULT_SERVERS: Servers = {
  chain: "http://127.0.0.1:18232",
  detector: "http://127.0.0.1:8237",
};

/** Makes the seed on first use. No address is shown unless the seed was saved. */
export async function loadAccount(): Promise<Account> {
  const vault = keyValueStorage(secrets, "seed");
  const saved = await vault.load();
  const seed = saved ?? getRandomValues(new Uint8Array(SEED_BYTES));
  try {
    if (!saved) await vault.save(seed);
    const connection = JSON.parse((await store.getItem("servers")) ?? "null") as Connection | null;
    return { keys: await deriveKeys(seed, { network: NETWORK }), connection };
  } finally {
    seed.fill(0);
  }
}

/** Checks the servers' URLs, finds out which chain this is, and remembers both. */
export async function connect(servers: Servers): Promise<Connection> {
  const [chain, detector] = [servers.chain.trim(), servers.detector.trim()];
  const lightwalletd = servers.lightwalletd?.trim() || undefined;
  if (
    ![chain, detector, lightwalletd ?? detector].every((url) => /^https?:\/\/[^\s?#]+$/i.test(url))
  )
    throw new Error("each server needs a URL that starts with http:// or https://");
  const connection = { chain, detector, lightwalletd, chainId: await chainId(chain) };
  await store.setItem("servers", JSON.stringify(connection));
  return connection;
}

export function open(keys: Keys, connection: Connection): Promise<Wallet> {
  return openWallet({
    keys,
    birthday: BIRTHDAY,
    detector: connection.detector,
    lightwalletd: connection.lightwalletd,
    storage: keyValueStorage(store, `wallet-${connection.chainId}`),
    // By default a short range has no preview, and its memos are downloaded whole. This demo is of the
    // preview and the private fetch.
    downloadThreshold: 0,
    // The schedule of `useWallet` does the retrying, and the user is told meanwhile.
    retries: 0,
  });
}
