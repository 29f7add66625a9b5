/** The wallet's secret, and its encryption under a password. */

import { hexToBytes } from "@noble/hashes/utils.js";
import { seedFromPhrase } from "zcash-omr";

/** A recovery phrase, or a seed in hex for a wallet that never had one. */
export type Secret = string;

/** A secret under AES-256-GCM, with a key from PBKDF2-HMAC-SHA-256. */
export interface Sealed {
  /** Stored, so that it can be raised without locking anybody out. */
  iterations: number;
  salt: Uint8Array<ArrayBuffer>;
  iv: Uint8Array<ArrayBuffer>;
  ciphertext: Uint8Array<ArrayBuffer>;
}

const ITERATIONS = 1_000_000;
export const MIN_PASSWORD_LENGTH = 8;

export function isRawSeed(secret: Secret): boolean {
  return /^([0-9a-f]{2}){32,252}$/i.test(secret);
}

/** Lends the seed to `use`, and wipes it afterwards. */
export async function withSeed<T>(
  secret: Secret,
  use: (seed: Uint8Array) => Promise<T>,
): Promise<T> {
  const seed = isRawSeed(secret) ? hexToBytes(secret) : await seedFromPhrase(secret);
  try {
    return await use(seed);
  } finally {
    seed.fill(0);
  }
}

export async function seal(secret: Secret, password: string): Promise<Sealed> {
  const salt = crypto.getRandomValues(new Uint8Array(16));
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const key = await keyFrom(password, salt, ITERATIONS);
  const plaintext = new TextEncoder().encode(secret);
  const ciphertext = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, plaintext);
  plaintext.fill(0);
  return { iterations: ITERATIONS, salt, iv, ciphertext: new Uint8Array(ciphertext) };
}

export async function unseal(sealed: Sealed, password: string): Promise<Secret> {
  const { iterations, salt, iv, ciphertext } = sealed;
  const key = await keyFrom(password, salt, iterations);
  const plaintext = await crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, ciphertext).then(
    (buffer) => new Uint8Array(buffer),
    (cause: unknown) => {
      throw new Error("That is not this wallet's password.", { cause });
    },
  );
  const secret = new TextDecoder().decode(plaintext);
  plaintext.fill(0);
  return secret;
}

async function keyFrom(
  password: string,
  salt: Uint8Array<ArrayBuffer>,
  iterations: number,
): Promise<CryptoKey> {
  // Keyboards differ in how they encode an accent.
  const bytes = new TextEncoder().encode(password.normalize("NFKC"));
  const material = await crypto.subtle.importKey("raw", bytes, "PBKDF2", false, ["deriveKey"]);
  bytes.fill(0);
  return crypto.subtle.deriveKey(
    { name: "PBKDF2", hash: "SHA-256", salt, iterations },
    material,
    { name: "AES-GCM", length: 256 },
    false,
    ["encrypt", "decrypt"],
  );
}
