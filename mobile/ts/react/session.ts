/** One wallet from opening to closing, and when it syncs. */

import type {
  Balance,
  Gap,
  HistoryEntry,
  Listener,
  OmrError,
  Payment,
  Progress,
  SpendableNote,
  SyncOptions,
  SyncResult,
  Wallet,
} from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { startClock } from "../../../sdk-bridge/ts/clock.js";
import { named } from "./named.js";

/** `waiting` is between syncs, and `suspended` is while the app is in the background. */
export type WalletStatus = "closed" | "opening" | "syncing" | "waiting" | "suspended" | "failed";

export interface WalletState {
  status: WalletStatus;
  /**
   * The shielded balance: `null` until the wallet is open, and with an incoming viewing key. Say when it
   * is not final. It has a preview's notes while the scan goes on.
   */
  balance: Balance | null;
  /** Oldest first, with sends. Those in no block come last. */
  history: readonly HistoryEntry[];
  /** Oldest first. Where `hasDetails` is false, the memo is unknown. */
  payments: readonly Payment[];
  /** The first height that the wallet reads. Given as a time, it is `null` until the first sync. */
  birthday: number | null;
  /** The height up to which payments with clues are found. After an absence it runs ahead of the scan. */
  detectedThrough: number | null;
  /** The height up to which every payment is found. */
  scannedThrough: number | null;
  gaps: readonly Gap[];
  /** Of the sync under way. */
  progress: Progress | null;
  /** Of the last sync that ran to its end. */
  lastSync: SyncResult | null;
  /** Why opening, a rescan or the last sync failed. It stays until a sync succeeds. */
  error: OmrError | null;
}

export const CLOSED: WalletState = {
  status: "closed",
  balance: null,
  history: [],
  payments: [],
  birthday: null,
  detectedThrough: null,
  scannedThrough: null,
  gaps: [],
  progress: null,
  lastSync: null,
  error: null,
};

export const OPENING: WalletState = { ...CLOSED, status: "opening" };

/** The detector can see it, so only the user may ask for it. The same constant digest would overflow again. */
const RECOVERY: SyncOptions = { recover: true, digest: "linear" };

/** Settles once every closed session has saved, and let go of its storage. */
let released: Promise<unknown> = Promise.resolve();

function requireWallet(opened: Wallet): Wallet {
  if (typeof (Object(opened) as Record<keyof Wallet, unknown>).subscribe !== "function")
    throw check.invalid("what open gives", "the result of openWallet");
  return opened;
}

export class Session {
  private state = OPENING;
  private wallet: Wallet | undefined;
  private opening: Promise<void> | undefined;
  /** Of the latest sync, until it ends. */
  private run: AbortController | undefined;
  private stopClock: (() => void) | undefined;
  private intervalMs: number | null = null;
  private awake = false;
  private closed = false;
  private rescanning = false;
  /** What the user has asked of the next sync. */
  private asked: { recover?: boolean; rescanFrom?: number } | undefined;

  constructor(
    readonly open: () => Promise<Wallet>,
    private readonly listener: Listener,
    private readonly onPreview: () => void,
    private readonly scanLimit: () => number,
    private readonly onState: (state: WalletState) => void,
  ) {
    onState(this.state);
    this.opening = this.openWallet();
  }

  /** Syncs now, and then on the schedule. */
  resume(): void {
    if (this.awake || this.closed) return;
    this.awake = true;
    this.restartTimer();
    this.sync();
  }

  suspend(): void {
    this.awake = false;
    this.restartTimer();
    this.run?.abort();
    this.run = undefined;
    if (this.wallet) this.update({ status: "suspended", progress: null });
  }

  schedule(intervalMs: number | null): void {
    if (intervalMs === this.intervalMs) return;
    this.intervalMs = intervalMs;
    this.restartTimer();
  }

  sync(): void {
    if (!this.awake) return;
    if (!this.wallet) this.opening ??= this.openWallet();
    // A sync that only waits for the listener must hold up nothing: the servers would see it.
    else if (!this.run || !(this.rescanning || this.wallet.isSyncing))
      void this.syncOnce(this.wallet);
  }

  /** Adds to one sync: a new one, or else the one that follows the sync under way. */
  recover(): void {
    this.asked = { ...this.asked, recover: true };
    this.sync();
  }

  /** Whatever the sync under way would find is about to be forgotten, so it is aborted. */
  rescan(height: number): void {
    const rescanFrom = Math.min(height, this.asked?.rescanFrom ?? height);
    this.asked = { ...this.asked, rescanFrom };
    this.run?.abort();
    this.run = undefined;
    this.sync();
  }

  spendableNotes(): Promise<SpendableNote[]> {
    return this.wallet && !this.closed ? this.wallet.spendableNotes() : Promise.resolve([]);
  }

  get current(): Wallet | undefined {
    return this.closed ? undefined : this.wallet;
  }

  /** Settles when any attempt to open the wallet has ended. */
  async opened(): Promise<void> {
    await this.opening;
  }

  /** Shows the wallet's fields as they are now. */
  refresh(): void {
    this.update({});
  }

  /** Settles once the storage is free. */
  async close(): Promise<void> {
    this.closed = true;
    this.suspend();
    // Each step of a sync was saved, so a failure here costs at most a repeated event.
    const saved = this.wallet?.close() ?? this.opening;
    released = Promise.allSettled([released, saved]).then(() => undefined);
    await released;
  }

  /** Ticks count from the start of the schedule, so what a sync found or took cannot move them. */
  private restartTimer(): void {
    this.stopClock?.();
    if (!this.awake || this.intervalMs === null) return;
    this.stopClock = startClock(this.intervalMs, () => {
      this.sync();
    });
  }

  private async openWallet(): Promise<void> {
    try {
      await released;
      const wallet = this.closed ? undefined : requireWallet(await this.open());
      if (!wallet || this.closed) return await wallet?.close();
      this.wallet = wallet;
      wallet.subscribe((event) => {
        this.refresh();
        return this.listener(event);
      });
      this.update({ status: this.awake ? "syncing" : "suspended", error: null });
      this.sync();
    } catch (thrown) {
      this.update({ status: "failed", error: named(thrown) });
    } finally {
      this.opening = undefined;
    }
  }

  private async syncOnce(wallet: Wallet): Promise<void> {
    const run = (this.run = new AbortController());
    const { recover, rescanFrom } = this.asked ?? {};
    this.asked = undefined;
    this.update({ status: "syncing", progress: null });
    let outcome: Partial<WalletState>;
    try {
      if (rescanFrom !== undefined) await this.forget(wallet, rescanFrom);
      const lastSync = await wallet.sync({
        ...(recover && RECOVERY),
        scan: this.scanLimit(),
        signal: run.signal,
        onUpdate: () => {
          this.refresh();
        },
        onPreview: () => {
          if (!this.closed) this.onPreview();
        },
        onProgress: (progress) => {
          if (this.run === run) this.update({ progress });
        },
      });
      outcome = { status: "waiting", lastSync, error: null };
    } catch (thrown) {
      outcome = { status: "failed", error: named(thrown) };
    }
    if (this.run !== run) {
      // Suspended or overtaken, but what it covered still counts.
      this.refresh();
      return;
    }
    this.run = undefined;
    this.update({ ...outcome, progress: null });
    if (this.asked as object | undefined) this.sync();
  }

  private async forget(wallet: Wallet, height: number): Promise<void> {
    this.rescanning = true;
    try {
      await wallet.rescan(height);
    } finally {
      this.rescanning = false;
    }
    this.refresh();
  }

  private update(change: Partial<WalletState>): void {
    if (this.closed) return;
    const { balance, history, payments, birthday, detectedThrough, scannedThrough, gaps } =
      this.wallet ?? CLOSED;
    const found = { balance, history, payments, birthday, detectedThrough, scannedThrough, gaps };
    this.state = { ...this.state, ...change, ...found };
    this.onState(this.state);
  }
}
