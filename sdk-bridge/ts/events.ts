/** What a wallet reports, and its delivery. */

import { OmrError, reason } from "./errors.js";

/** A payment to the account. `txid`, `pool` and `index` together identify it. */
export interface Payment {
  pool: "ironwood" | "sapling";
  height: number;
  /** As explorers show it. Asking a server for it undoes the privacy. */
  txid: string;
  /** The output's place among its transaction's outputs in that pool. */
  index: number;
  /** The note's place in the pool's commitment tree. */
  position: number;
  /** Zatoshis. */
  amount: bigint;
  /** `null` unless the memo is text. It is a stranger's: show it only as text. */
  memo: string | null;
  /** All 512 bytes of the memo. */
  memoBytes: Uint8Array;
  /** The diversifier index of the address that was paid. */
  addressIndex: bigint;
}

/** A range that may hold payments that the wallet has not got. See `SyncOptions.recover`. */
export interface Gap {
  fromHeight: number;
  toHeight: number;
  /** The matching rows that wait to be fetched, or `null` if the range must be detected again. */
  pendingRows: number | null;
}

/** `id` counts up from 1 and is stable across restarts. Later releases may add types. */
export type WalletEvent =
  | { id: number; type: "payment"; payment: Payment }
  /** Blocks above `height` left the chain. A payment that is mined again is reported again. */
  | { id: number; type: "reorg"; height: number; dropped: Payment[] }
  /** More rows matched than one batch could fetch, or than a constant digest's capacity. */
  | { id: number; type: "overflow"; gap: Gap }
  /** A response decrypted to garbage, and nothing was taken from it. */
  | { id: number; type: "damage"; gap: Gap };

/** If it returns a promise, the event counts as handled once that is fulfilled. */
export type Listener = (event: WalletEvent) => unknown;

/** Gives each listener every event in order, however late it subscribes. */
export class EventLog {
  private readonly log: WalletEvent[] = [];
  /** Each with the number of events that it has handled. */
  private readonly subscriptions = new Set<{ listener: Listener; handled: number }>();
  private delivering = false;

  /** Adds those of `events` that are new, and returns them. */
  extend(events: readonly WalletEvent[]): WalletEvent[] {
    const last = this.log[this.log.length - 1]?.id ?? 0;
    const fresh = events.filter((event) => event.id > last);
    for (const event of fresh) this.log.push(event);
    return fresh;
  }

  subscribe(listener: Listener): () => void {
    const subscription = { listener, handled: 0 };
    this.subscriptions.add(subscription);
    return () => void this.subscriptions.delete(subscription);
  }

  clear(): void {
    this.subscriptions.clear();
  }

  /**
   * Delivers all that is due, and calls `acknowledge` with the last event that every listener has
   * handled. A listener that fails gets the same event again next time, and holds up no other.
   */
  async deliver(acknowledge: (id: number) => void): Promise<void> {
    // The delivery under way will pick up what is new. Waiting for it would deadlock a listener
    // that calls the wallet.
    if (this.delivering) return;
    this.delivering = true;
    const failures = new Map<object, unknown>();
    try {
      for (let busy = true; busy;) {
        busy = false;
        for (const subscription of this.subscriptions) {
          const event = this.log[subscription.handled];
          if (!event || failures.has(subscription)) continue;
          busy = true;
          try {
            await subscription.listener(event);
            subscription.handled++;
            const common =
              this.log[
                Math.min(
                  subscription.handled,
                  ...Array.from(this.subscriptions, ({ handled }) => handled),
                ) - 1
              ];
            if (common) acknowledge(common.id);
          } catch (cause) {
            failures.set(subscription, cause);
          }
        }
      }
    } finally {
      this.delivering = false;
    }
    for (const cause of failures.values()) {
      throw new OmrError("listener_failed", `a listener failed: ${reason(cause)}`, cause);
    }
  }
}
