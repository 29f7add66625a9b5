/** The wallet that an app holds. */

import type { SendResult } from "./broadcast.js";
import type { Listener } from "./events.js";
import type { PayRequest, Proposal, ProposeOptions } from "./proposals.js";
import type { AbortOptions, SendOptions, SendPcztOptions } from "./send-options.js";
import type { SyncResult } from "./syncs.js";
import type { Balance, Gap, HistoryEntry, Payment, SpendableNote } from "./types.js";
import type { SyncOptions } from "./wallet-options.js";
import type { WatchOptions } from "./watch.js";

/**
 * Finds an account's payments and spends, and its servers do not learn what they are. In a long sync
 * its fields change, and its listeners are called, several times before the end.
 */
export interface Wallet {
  /**
   * The first block that it looks at, which is worth keeping beside the phrase. For a wallet that was born
   * at a time, it is `null` until the first sync.
   */
  readonly birthday: number | null;
  /** Every payment found so far, oldest first. Spent ones stay listed, and change is not. */
  readonly payments: readonly Payment[];
  /** The height up to which every payment **with a clue** is found, but for any `gaps`. */
  readonly detectedThrough: number | null;
  /** The height up to which every payment and spend is found, with a clue or without. */
  readonly scannedThrough: number | null;
  /** `null` if the keys are from an incoming viewing key. */
  readonly balance: Balance | null;
  /** The transactions that paid the account or spent its notes, oldest first. Those in no block come last. */
  readonly history: readonly HistoryEntry[];
  readonly gaps: readonly Gap[];
  /** From a call of `sync` until its last request and save. Waiting for listeners does not count. */
  readonly isSyncing: boolean;
  /**
   * The notes that `balance.spendable` counts, for an app that builds its own transactions. It does not wait
   * for a sync under way. A note stays listed until a sync sees it spent, in the mempool or in a block.
   */
  spendableNotes(): Promise<SpendableNote[]>;
  /**
   * Catches up with the chain. Calls that overlap run one after another. One that fails keeps, shows
   * and reports what it had scanned.
   */
  sync(options?: SyncOptions): Promise<SyncResult>;
  /**
   * Syncs now, and then on a fixed clock, skipping a tick while a sync is under way. It goes on after a
   * failure. The function that it returns stops it, and aborts its sync. So does `close`.
   */
  watch(options?: WatchOptions): () => void;
  /**
   * Says what a payment would cost and show, and starts making the proving key. It syncs first unless the
   * wallet just has. Beside a long sync it waits only for the preview.
   */
  propose(request: PayRequest, options?: ProposeOptions): Promise<Proposal>;
  /**
   * Builds, signs, proves, saves and broadcasts the payment. **If it rejects, nothing was paid.** Sends run
   * one after another, and sending a proposal again gives its first transaction, unless that has expired.
   */
  send(proposal: Proposal, options: SendOptions): Promise<SendResult>;
  /**
   * The payment as a PCZT for a hardware signer, with its clues. It locks no note, and shows its reader the
   * account's viewing key.
   */
  exportPczt(proposal: Proposal, options?: AbortOptions): Promise<Uint8Array>;
  /** As `send`, for what a signer has made of `exportPczt`'s result. */
  sendPczt(signed: Uint8Array, options?: SendPcztOptions): Promise<SendResult>;
  /**
   * Forgets the chain from `height` on, once any sync under way has ended, so that the next one scans
   * it again. A height below the birthday lowers that. Memos are kept, and no event is repeated.
   */
  rescan(height: number): Promise<void>;
  /**
   * Calls `listener` with every event since the wallet was opened, and any that nobody handled
   * before, and returns a function that unsubscribes. If the app dies just after handling an event,
   * it gets that event again with the same `id`.
   */
  subscribe(listener: Listener): () => void;
  /** Stops any watch, aborts any sync or send, saves, releases the storage, and wipes the wallet's keys. */
  close(): Promise<void>;
}
