/** What can spend the funds. It is read from the secure store for each use, and not kept. */

import { hexToBytes } from "@noble/hashes/utils.js";
import { seedFromPhrase } from "react-native-zcash-omr";

import { secrets } from "../platform/stores";

/**
 * A recovery phrase, or the 32 bytes in hex that the app's first release made. Those cannot be turned
 * into a phrase: its words would open another, empty wallet.
 */
export interface Secret {
  kind: "phrase" | "seed";
  text: string;
}

/** Each kind is also the name of its item in the store. */
const KINDS = ["phrase", "seed"] as const;

export async function loadSecret(): Promise<Secret | undefined> {
  for (const kind of KINDS) {
    const text = await secrets.getItem(kind);
    if (text) return { kind, text };
  }
  return undefined;
}

export async function requireSecret(): Promise<Secret> {
  const secret = await loadSecret();
  if (!secret) throw new Error("this device no longer has the wallet’s recovery phrase");
  return secret;
}

export async function saveSecret({ kind, text }: Secret): Promise<void> {
  await secrets.setItem(kind, text);
}

export async function removeSecret(): Promise<void> {
  for (const kind of KINDS) await secrets.removeItem(kind);
}

/** Reads what the user typed from a backup, and throws if it is not one. */
export async function parseSecret(typed: string): Promise<Secret> {
  const words = typed.trim().toLowerCase().split(/\s+/);
  const digits = words.join("");
  if (/^[0-9a-f]{64}$/.test(digits)) return { kind: "seed", text: digits };
  const text = words.join(" ");
  (await seedFromPhrase(text)).fill(0);
  return { kind: "phrase", text };
}

/** Lends the seed to `borrow`, and wipes it afterwards. */
export async function withSeed<T>(borrow: (seed: Uint8Array) => Promise<T>): Promise<T> {
  const { kind, text } = await requireSecret();
  const seed = kind === "phrase" ? await seedFromPhrase(text) : hexToBytes(text);
  try {
    return await borrow(seed);
  } finally {
    seed.fill(0);
  }
}
