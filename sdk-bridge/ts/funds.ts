/** What has become of a wallet's payments. Amounts are zatoshis. */

import type { Payment } from "./events.js";

/** As of `detectedThrough`. It lacks any payment without a clue that no scan has reached. */
export interface Balance {
  /** The notes that are not known to be spent. */
  total: bigint;
  /** Those of them that are known to be unspent, and have a checked witness. */
  spendable: bigint;
  /**
   * How many notes wait for a look-up: of whether they are spent, of the change from spending them,
   * or of a witness. See `SyncOptions.lookUp`.
   */
  pendingNotes: number;
  /** Whether no note is pending and there is no gap. If not, `total` may be too high or too low. */
  isFinal: boolean;
}

/** One transaction, which changed the balance by `received + change - spent`. */
export interface HistoryEntry {
  height: number;
  /**
   * `null` for a spend whose outputs are not fetched yet, or that has no shielded ones. Those of one
   * block then share an entry.
   */
  txid: string | null;
  /** Its payments to the account's addresses. */
  received: bigint;
  /** What it gave to the account's internal address. */
  change: bigint;
  /** The account's notes that it spent. */
  spent: bigint;
  /** Whether it may have change that is not found yet. */
  isPending: boolean;
}

/** An unspent note, in the encodings that librustzcash's builder and a PCZT take. */
export interface SpendableNote extends Payment {
  /** Whether it is to the account's internal address. Sapling spends those with the internal keys. */
  isChange: boolean;
  /** The raw address: 43 bytes. */
  recipient: Uint8Array;
  /** `null` for Sapling. */
  rho: Uint8Array | null;
  /** It is rcm if `isBeforeZip212`. */
  rseed: Uint8Array;
  isBeforeZip212: boolean;
  /** The Merkle path from `position`: 32 siblings of 32 bytes, from the leaf up. */
  path: Uint8Array;
  /** The root that the path leads to. It is on the detector's word, and nodes refuse a false one. */
  anchor: Uint8Array;
  anchorHeight: number;
}
