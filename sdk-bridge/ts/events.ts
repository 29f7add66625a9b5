/** The delivery of a wallet's events. */

import { OmrError, reason } from "./errors.js";
import type { WalletEvent } from "./types.js";

/**
 * Handles a wallet's events, for {@link Wallet.subscribe}. If it returns a promise, the event
 * counts as handled once that is fulfilled. If it fails, the sync rejects with `listener_failed`,
 * and the listener gets the same event again next time.
 *
 * Listeners are also called in mid-sync. No request waits for their promises, but the sync's result
 * does. Keep their synchronous work short, since they share a thread with the requests.
 *
 * @category Syncing
 */
export type Listener = (event: WalletEvent) => unknown;

/** What each subscription threw. One that is in here gets nothing more from a delivery given this. */
export type Failures = Map<object, unknown>;

export function throwIfAny(failures: Failures): void {
  for (const cause of failures.values()) {
    throw new OmrError("listener_failed", `a listener failed: ${reason(cause)}`, cause);
  }
}

/** Gives each listener every event in order, however late it subscribes. */
export class EventLog {
  private readonly log: WalletEvent[] = [];
  /** Each with the number of events that it has handled. */
  private readonly subscriptions = new Set<{ listener: Listener; handled: number }>();
  private delivering = false;

  /** The newest event's id, or 0. */
  get lastId(): number {
    return this.log[this.log.length - 1]?.id ?? 0;
  }

  /** Adds events that came after `lastId`. */
  extend(events: readonly WalletEvent[]): void {
    for (const event of events) this.log.push(event);
  }

  since(id: number): WalletEvent[] {
    return this.log.filter((event) => event.id > id);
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
   * handled. A listener that fails is put in `failures`, holds up no other, and gets the same event
   * again next time.
   */
  async deliver(failures: Failures, acknowledge: (id: number) => void): Promise<void> {
    // The delivery under way will pick up what is new. Waiting for it would deadlock a listener
    // that calls the wallet.
    if (this.delivering) return;
    this.delivering = true;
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
  }
}
