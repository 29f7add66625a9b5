/** The delivery of a wallet's events. */

import { OmrError, reason } from "./errors.js";
import type { SavedEvent } from "./types.js";

/**
 * A preview has ended: the wallet's balance, history and spendable notes have what it found. This event
 * is not saved, so its `id` is 0, and a listener that is behind gets only the latest.
 */
export interface PreviewEvent {
  type: "preview";
  id: 0;
}

/** Later releases may add types. */
export type WalletEvent = SavedEvent | PreviewEvent;

/** If it returns a promise, the event counts as handled once that is fulfilled. */
export type Listener = (event: WalletEvent) => unknown;

/** What each subscription threw. One that is in here gets nothing more from a delivery given this. */
export type Failures = Map<object, unknown>;

export function throwIfAny(failures: Failures): void {
  for (const cause of failures.values()) {
    throw new OmrError("listener_failed", `a listener failed: ${reason(cause)}`, cause);
  }
}

interface Subscription {
  listener: Listener;
  /** How many of the saved events it has handled. */
  handled: number;
  /** The last preview that it has handled. */
  preview?: Preview;
}

interface Preview {
  /** How many saved events came before it. */
  after: number;
}

/** Gives each listener every event in order, however late it subscribes. */
export class EventLog {
  private readonly log: SavedEvent[] = [];
  private readonly subscriptions = new Set<Subscription>();
  private preview: Preview | undefined;
  private delivering = false;

  /** The newest event's id, or 0. */
  get lastId(): number {
    return this.log[this.log.length - 1]?.id ?? 0;
  }

  /** Adds events that came after `lastId`. */
  extend(events: readonly SavedEvent[]): void {
    for (const event of events) this.log.push(event);
  }

  addPreview(): void {
    this.preview = { after: this.log.length };
  }

  since(id: number): SavedEvent[] {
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
          const { listener, handled } = subscription;
          const [event, preview] = [this.log[handled], this.preview];
          if (failures.has(subscription)) continue;
          try {
            if (preview && preview !== subscription.preview && preview.after <= handled) {
              busy = true;
              await listener({ type: "preview", id: 0 });
              subscription.preview = preview;
            } else if (event) {
              busy = true;
              await listener(event);
              subscription.handled++;
              const common = this.handledByAll(subscription);
              if (common) acknowledge(common.id);
            }
          } catch (cause) {
            failures.set(subscription, cause);
          }
        }
      }
    } finally {
      this.delivering = false;
    }
  }

  /** The last saved event that all have handled. `latest` counts even if it has just unsubscribed. */
  private handledByAll(latest: Subscription): SavedEvent | undefined {
    const counts = Array.from(this.subscriptions, ({ handled }) => handled);
    return this.log[Math.min(latest.handled, ...counts) - 1];
  }
}
