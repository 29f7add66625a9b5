/** What the app keeps in IndexedDB. The SDK keeps the history apart, encrypted under the keys. */

import { bytesToHex } from "@noble/hashes/utils.js";
import { clear, createStore, getMany, promisifyRequest, update } from "idb-keyval";
import type { Sealed, Secret } from "./secret";
import type { Network, Servers } from "./servers";

export interface Profile {
  version: 1;
  sealed: Sealed;
  network: Network;
  /** `null` follows the page's own, which change with each run of the demo. */
  servers: Servers | null;
  birthday: number | Date;
  /** The name of the SDK's storage. A history that starts again gets a new one. */
  storage: string;
  /** The run of the demo chain that the history is of. */
  demoChain?: string;
  /** The diversifier index of the address on show. */
  addressIndex: number;
  showsClueKey: boolean;
  /** Set during a send, so that the next start knows if the page died in one. */
  isSending: boolean;
}

/** A wallet that has no password yet. */
export interface Draft extends Omit<Profile, "sealed" | "addressIndex"> {
  /** Absent until the wallet has shown an address. */
  addressIndex?: number;
  secret: Secret;
}

export type Stored =
  | { kind: "nothing" }
  | { kind: "profile"; profile: Profile }
  | { kind: "unprotected"; draft: Draft }
  | { kind: "unreadable" };

const store = createStore("web-wallet", "profile");

export function newStorageName(): string {
  return `web-wallet-${crypto.randomUUID()}`;
}

export function newDraft(
  choices: Pick<Draft, "secret" | "network" | "servers" | "birthday">,
): Draft {
  const storage = newStorageName();
  return { version: 1, storage, showsClueKey: true, isSending: false, ...choices };
}

export async function loadStored(): Promise<Stored> {
  const [profile, seed, settings, chain] = await getMany<unknown>(
    ["profile", "seed", "settings", "chain"],
    store,
  );
  if (isProfile(profile)) return { kind: "profile", profile };
  if (profile === undefined && seed === undefined) return { kind: "nothing" };
  if (!(seed instanceof Uint8Array)) return { kind: "unreadable" };

  // The app's first release kept a bare seed for the demo chain, under these keys.
  const { addressIndex = 0, clueKey = true } = (settings ?? {}) as {
    addressIndex?: number;
    clueKey?: boolean;
  };
  const demoChain = typeof chain === "string" ? chain : undefined;
  const draft = {
    ...newDraft({ secret: bytesToHex(seed), network: "regtest", servers: null, birthday: 1 }),
    storage: `web-wallet-${demoChain ?? "unknown-chain"}`,
    demoChain,
    addressIndex,
    showsClueKey: clueKey,
  };
  seed.fill(0);
  return { kind: "unprotected", draft };
}

function isProfile(value: unknown): value is Profile {
  const { version, sealed, storage } = (value ?? {}) as Partial<Profile>;
  return version === 1 && sealed?.ciphertext instanceof Uint8Array && typeof storage === "string";
}

/** Replaces all that is stored in one transaction, so a bare seed goes only if its sealed copy stays. */
export function createProfile(profile: Profile): Promise<void> {
  return store("readwrite", (objects) => {
    objects.clear();
    objects.put(profile, "profile");
    return promisifyRequest(objects.transaction);
  });
}

/** Changes the stored profile, and not a copy that may be out of date. Gives the result. */
export async function updateProfile(
  change: (stored: Profile) => Partial<Profile>,
): Promise<Profile> {
  let changed: Profile | undefined;
  await update<Profile | undefined>(
    "profile",
    (stored) => (changed = stored && { ...stored, ...change(stored) }),
    store,
  );
  if (!changed) throw new Error("The wallet is no longer in this browser's storage.");
  return changed;
}

export function deleteProfile(): Promise<void> {
  return clear(store);
}
