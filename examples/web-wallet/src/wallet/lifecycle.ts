/** The wallet's life in this tab: set up, locked, open, and removed. */

import { signal } from "@preact/signals";
import { deriveKeys, indexedDbStorage, type Keys } from "zcash-omr";
import { demoChainId } from "./faucet";
import {
  createProfile,
  deleteProfile,
  loadStored,
  newStorageName,
  updateProfile,
  type Draft,
  type Profile,
} from "./profile";
import { seal, unseal, withSeed, type Secret } from "./secret";
import type { Servers } from "./servers";
import { serversOf, Session } from "./session";
import { holdWallet } from "./tab";
import { forgetTraffic } from "./traffic";

export type Stage =
  | { kind: "starting" | "otherTab" | "nothing" | "unreadable" }
  | { kind: "unsupported"; error: unknown }
  | { kind: "unprotected"; draft: Draft }
  | { kind: "locked"; profile: Profile }
  /** The keys are good, but the history would not open. */
  | { kind: "unopened"; profile: Profile; keys: Keys; error: unknown }
  | { kind: "open"; session: Session };

export const stage = signal<Stage>({ kind: "starting" });

export async function start(): Promise<void> {
  try {
    if (!isSecureContext) throw new Error("Browsers offer encryption only to pages on HTTPS.");
    await holdWallet(() => (stage.value = { kind: "otherTab" }));
    await showStored();
  } catch (error) {
    stage.value = { kind: "unsupported", error };
  }
}

/** Stores a new, restored or unprotected wallet under a password, and opens it. */
export async function protect({ secret, ...settings }: Draft, password: string): Promise<void> {
  const keys = await keysOf(secret, settings);
  const addressIndex = settings.addressIndex ?? Number((await keys.findAddress()).index);
  const profile = { ...settings, addressIndex, sealed: await seal(secret, password) };
  await createProfile(profile);
  // Otherwise a browser that is short of room may drop the site's storage.
  void navigator.storage.persist();
  await open(profile, keys);
}

export async function unlock(profile: Profile, password: string): Promise<void> {
  await open(profile, await keysOf(await unseal(profile.sealed, password), profile));
}

export async function lock(): Promise<void> {
  (await close())?.dispose();
  await showStored();
}

export function changeServers(servers: Servers | null): Promise<void> {
  return reopen(() => updateProfile(() => ({ servers })));
}

/** Drops the history, and finds it on the chain again. */
export function rebuild(birthday: number | Date): Promise<void> {
  return reopen(() => restartHistory({ birthday }));
}

export function retry(): Promise<void> {
  return reopen(() => updateProfile(() => ({})));
}

export async function removeWallet(): Promise<void> {
  (await close())?.dispose();
  const stored = await loadStored();
  await deleteProfile();
  if (stored.kind === "profile") await eraseHistory(stored.profile.storage);
  forgetTraffic();
  await showStored();
}

async function showStored(): Promise<void> {
  const stored = await loadStored();
  stage.value = stored.kind === "profile" ? { kind: "locked", profile: stored.profile } : stored;
}

function keysOf(secret: Secret, { network }: Pick<Profile, "network">): Promise<Keys> {
  return withSeed(secret, (seed) => deriveKeys(seed, { network }));
}

async function open(profile: Profile, keys: Keys): Promise<void> {
  try {
    const session = await Session.open(await followDemoChain(profile), keys);
    stage.value = { kind: "open", session };
  } catch (error) {
    stage.value = { kind: "unopened", profile, keys, error };
  }
}

/** Gives the keys, if the wallet was unlocked. */
async function close(): Promise<Keys | undefined> {
  const current = stage.value;
  if (current.kind === "unopened") return current.keys;
  if (current.kind !== "open") return undefined;
  stage.value = { kind: "starting" };
  // If its last save fails, the next sync covers those blocks again.
  await current.session.wallet.close().catch(() => undefined);
  return current.session.keys;
}

async function reopen(change: () => Promise<Profile>): Promise<void> {
  const keys = await close();
  if (!keys) return;
  try {
    await open(await change(), keys);
  } catch (error) {
    keys.dispose();
    stage.value = { kind: "unsupported", error };
  }
}

/** Each run of the demo is a new chain: the addresses stay, and the history starts again. */
async function followDemoChain(profile: Profile): Promise<Profile> {
  const { faucet } = serversOf(profile);
  const demoChain = faucet ? await demoChainId(faucet) : undefined;
  if (!demoChain || demoChain === profile.demoChain) return profile;
  return profile.demoChain
    ? restartHistory({ demoChain, birthday: 1 })
    : updateProfile(() => ({ demoChain }));
}

async function restartHistory(change: Partial<Profile>): Promise<Profile> {
  let old = "";
  const profile = await updateProfile(({ storage }) => {
    old = storage;
    return { ...change, storage: newStorageName() };
  });
  await eraseHistory(old);
  return profile;
}

/** What cannot be erased is encrypted, and is never read again. */
async function eraseHistory(storage: string): Promise<void> {
  await indexedDbStorage(storage)
    .save(new Uint8Array())
    .catch(() => undefined);
}
