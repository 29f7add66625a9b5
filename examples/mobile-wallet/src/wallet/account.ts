/** The device's one wallet: making it, opening it on a chain, and erasing it. */

import {
  deriveKeys,
  keyValueStorage,
  openWallet,
  type Keys,
  type Wallet,
} from "react-native-zcash-omr";

import { store, storedKeys } from "../platform/stores";
import { startOn } from "./birthday";
import { loadProfile, removeProfile, updateProfile, type Profile } from "./profile";
import { loadSecret, removeSecret, saveSecret, withSeed, type Secret } from "./secret";
import type { Connection } from "./servers";

const STATE_PREFIX = "wallet-";

/** The secret is written last, so an app that is killed here starts again with no wallet. */
export async function createAccount(secret: Secret, profile: Partial<Profile>): Promise<void> {
  if (await loadSecret()) throw new Error("this device already has a wallet");
  await eraseAccount();
  await updateProfile({ addressIndex: null, ...profile });
  await saveSecret(secret);
}

/** Viewing keys, which cannot spend. */
export function loadKeys({ network }: Connection): Promise<Keys> {
  return withSeed((seed) => deriveKeys(seed, { network }));
}

export async function open(keys: Keys, connection: Connection): Promise<Wallet> {
  const { network, detector, lightwalletd, saplingParameters, chainId } = connection;
  const key = STATE_PREFIX + chainId;
  // A saved wallet has its own birthday, and refuses an earlier one, as another detector's start may be.
  const isSaved = Boolean(await store.getItem(key));
  return openWallet({
    keys,
    birthday: isSaved ? "now" : startOn(connection, (await loadProfile()).birthday),
    detector,
    lightwalletd: lightwalletd || undefined,
    saplingParameters: saplingParameters || undefined,
    storage: keyValueStorage(store, key),
    // By default a short range has no preview. The demo chain is short, and is there to show one.
    downloadThreshold: network === "regtest" ? 0 : undefined,
    // The next sync tries again too, and the user is told meanwhile.
    retries: 1,
  });
}

/** Removes what was saved of one chain, or of all. Close the wallet first, since closing saves. */
export async function discardState(chainId = ""): Promise<void> {
  for (const key of await storedKeys())
    if (key.startsWith(STATE_PREFIX + chainId)) await store.removeItem(key);
}

export async function eraseAccount(): Promise<void> {
  await discardState();
  await removeProfile();
  await removeSecret();
}
