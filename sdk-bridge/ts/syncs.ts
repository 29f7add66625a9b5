/** All of a wallet's syncs: they take turns, their events go to the listeners, and a send waits for one. */

import { OmrError } from "./errors.js";
import { throwIfAny, type Failures } from "./events.js";
import { abortable } from "./exchange.js";
import { Sync, type SyncCallbacks } from "./sync.js";
import { aborted, unlessAborted } from "./timing.js";
import type { Transports } from "./transport.js";
import { Turns } from "./turns.js";
import type { Payment, WalletEvent } from "./types.js";
import type { SyncPlan, Traffic, UsualSettings } from "./wallet-options.js";
import type { WalletState } from "./wallet-state.js";

/**
 * What one sync found, and how many bytes it moved.
 *
 * @category Syncing
 */
export interface SyncResult extends Traffic {
  /** The payments of this sync's `payment` events. */
  payments: Payment[];
  /** All the events that this sync raised. */
  events: WalletEvent[];
  /** {@link Wallet.detectedThrough}, as this sync left it. */
  detectedThrough: number | null;
}

/** For this long after a sync, a send needs no other. It is less than a block's time. */
const FRESH_MS = 15_000;
/**
 * The same beside a long scan, where a newer tip costs another preview. A transaction's anchor and its
 * expiry count from the previewed tip, so one that is built on an old preview stands out, or is refused.
 */
const FRESH_PREVIEW_MS = 120_000;

/** How a sync ended, or `undefined` if it has caught up. */
type Setback = { error: unknown } | undefined;

/** Whether an error says something about the servers or the storage, and not about a sync's caller. */
function concernsAll(error: unknown): boolean {
  return !(error instanceof OmrError && ["aborted", "listener_failed"].includes(error.code));
}

export class Syncs {
  /** The callbacks of each `watch`. They also hear of sends, and of the syncs that those start. */
  readonly watchers = new Set<SyncCallbacks>();
  private readonly turns = new Turns();
  /** One for each sync that runs or waits its turn. */
  private readonly controllers = new Set<AbortController>();
  private running: Sync | undefined;
  /** When the wallet last had all that can be spent at the tip, by the end of a preview or of a sync. */
  private caughtUpAt = -Infinity;
  private readonly waiting = new Set<(setback: Setback) => void>();
  /** The limit of the app's last sync, which a send's own keeps to. */
  private scan: number | undefined;
  /** The last event that every listener has handled. */
  private handled = 0;
  private isClosed = false;

  constructor(
    private readonly state: WalletState,
    private readonly transports: Transports,
    private readonly usual: UsualSettings,
  ) {}

  get isSyncing(): boolean {
    return this.controllers.size > 0;
  }

  async sync(plan: SyncPlan, callbacks: SyncCallbacks, signal?: AbortSignal): Promise<SyncResult> {
    this.scan = plan.scan;
    const failures: Failures = new Map();
    const deliveries: Promise<void>[] = [];
    const deliver = (): void => void deliveries.push(this.deliver(failures));
    const result = await abortable(signal, async (controller) => {
      let setback: Setback;
      this.controllers.add(controller);
      try {
        return await this.turns.take(() => this.run(plan, callbacks, controller.signal, deliver));
      } catch (error) {
        setback = { error };
        throw error;
      } finally {
        this.controllers.delete(controller);
        this.release(setback);
        // Out of turn, since a listener may call the wallet.
        deliver();
        await Promise.all(deliveries);
        if (!this.isSyncing) await this.turns.settled();
      }
    });
    throwIfAny(failures);
    return result;
  }

  /** What the wallet can spend at the last tip that it reached, unless a sync has left it between two. */
  async funds(): Promise<Uint8Array | undefined> {
    const { call, native } = this.state;
    try {
      return await call(() => native.funds());
    } catch (error) {
      if (error instanceof OmrError && error.code === "not_synced") return undefined;
      throw error;
    }
  }

  /**
   * What it can spend at a recent tip. That takes no sync if one has just ended, and only the preview of a
   * long one, whose scan then goes on.
   */
  async freshFunds(signal: AbortSignal): Promise<Uint8Array> {
    await this.catchUp(signal);
    const funds = await this.funds();
    if (funds) return funds;
    this.caughtUpAt = -Infinity;
    await this.catchUp(signal);
    return this.state.call(() => this.state.native.funds());
  }

  /** Says that a send has changed the wallet. It may be mined at any moment, so the next one syncs first. */
  afterSend(): void {
    if (!this.running?.hasCaughtUp) this.caughtUpAt = -Infinity;
    void this.deliver(new Map());
    this.tellWatchers((watcher) => watcher.onUpdate?.());
  }

  /** Gives the listeners the events that are due. */
  deliver(failures: Failures): Promise<void> {
    const { native, call, log } = this.state;
    return log.deliver(failures, (id) => {
      this.handled = id;
      if (this.isClosed) return;
      // The core hears at once, so that the saves of a sync under way carry it. A save of its own waits
      // its turn, and if that fails the next sync or the close saves again.
      const told = call(() => native.acknowledge(id)).catch(() => undefined);
      this.turns.take(() => told.then(() => this.state.saveChanges())).catch(() => undefined);
    });
  }

  rescan(height: number): Promise<void> {
    const { state } = this;
    return this.turns.take(async () => {
      this.caughtUpAt = -Infinity;
      await state.call(() => state.native.rescan(height));
      await state.saveChanges();
      await state.show();
    });
  }

  /** Aborts every sync, and gives the last event that was handled once they have ended. */
  close(): Promise<number> {
    this.isClosed = true;
    this.state.log.clear();
    for (const controller of this.controllers) controller.abort();
    return this.turns.settled().then(() => this.handled);
  }

  private async run(
    plan: SyncPlan,
    callbacks: SyncCallbacks,
    signal: AbortSignal,
    deliver: () => void,
  ): Promise<SyncResult> {
    const { state, transports } = this;
    const [before, traffic] = [state.log.lastId, { bytesSent: 0, bytesReceived: 0 }];
    const onCaughtUp = (): void => {
      this.caughtUpAt = Date.now();
      this.release(undefined);
    };
    const context = { ...callbacks, state, transports, signal, traffic, deliver, onCaughtUp };
    try {
      do await (this.running = new Sync(context, plan)).run();
      while (this.running.mustRestart);
      this.caughtUpAt = Date.now();
    } finally {
      this.running = undefined;
    }
    const events = state.log.since(before);
    const payments = events.flatMap((event) => (event.type === "payment" ? [event.payment] : []));
    return { payments, events, detectedThrough: state.shown.detectedThrough, ...traffic };
  }

  private async catchUp(signal: AbortSignal): Promise<void> {
    if (signal.aborted) throw aborted(signal);
    const own = new AbortController();
    try {
      while (!this.isFresh()) {
        const released = new Promise<Setback>((resolve) => this.waiting.add(resolve));
        const setback = await unlessAborted(signal, () => {
          if (!this.isSyncing) this.startOwn(own.signal);
          else if (this.running?.hasCaughtUp && !this.running.restart())
            return Promise.resolve(undefined);
          return released;
        });
        if (!setback) return;
        if (concernsAll(setback.error)) throw setback.error;
      }
    } catch (error) {
      own.abort();
      throw error;
    }
  }

  private isFresh(): boolean {
    const age = Math.abs(Date.now() - this.caughtUpAt);
    return age < (this.running?.hasCaughtUp ? FRESH_PREVIEW_MS : FRESH_MS);
  }

  private release(setback: Setback): void {
    for (const resolve of this.waiting) resolve(setback);
    this.waiting.clear();
  }

  /** Whoever waits hears how it fails. A failure after its preview is for the next sync to report. */
  private startOwn(signal: AbortSignal): void {
    const plan = { ...this.usual, scan: this.scan, recover: false, unsubscribe: false };
    const callbacks: SyncCallbacks = {
      onProgress: (progress) => {
        this.tellWatchers((watcher) => watcher.onProgress?.(progress));
      },
      onUpdate: () => {
        this.tellWatchers((watcher) => watcher.onUpdate?.());
      },
      onPreview: () => {
        this.tellWatchers((watcher) => watcher.onPreview?.());
      },
    };
    this.sync(plan, callbacks, signal).catch(() => undefined);
  }

  private tellWatchers(tell: (watcher: SyncCallbacks) => void): void {
    for (const watcher of this.watchers) {
      try {
        tell(watcher);
      } catch {
        // A send must not fail for it. It fails the watch's own next sync, which reports it.
      }
    }
  }
}
