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

/**
 * What a wallet is doing.
 *
 * - `closed`: `open` is `null`, or the app has called `close`.
 * - `opening`: `open` has not given a wallet yet.
 * - `syncing`: a sync is under way.
 * - `waiting`: the last sync succeeded, and the next has not begun.
 * - `suspended`: the app is in the background.
 * - `failed`: opening, a rescan or the last sync failed, and `error` says why.
 */
export type WalletStatus = "closed" | "opening" | "syncing" | "waiting" | "suspended" | "failed";

/** What a screen shows of a wallet. The fields change during a long sync, and not only at its end. */
export interface WalletState {
  /** What the wallet is doing. */
  status: WalletStatus;
  /**
   * The shielded balance. It is `null` until the wallet is open, and with an incoming viewing key.
   *
   * Tell the user when `isFinal` is false, since `total` may then be too high or too low. After a
   * preview, `spendable` can be spent while the scan goes on.
   */
  balance: Balance | null;
  /**
   * The account's transactions, oldest first, and then those that are in no block. A send is here from
   * the moment that it is saved. The memos that a transaction brought are in `payments`, under its `txid`.
   */
  history: readonly HistoryEntry[];
  /**
   * The payments to the account, oldest first. Where `hasDetails` is false, say that the memo is
   * unknown, which is not the same as having none.
   */
  payments: readonly Payment[];
  /** The first height that the wallet reads. If it was given as a time, it is `null` until the first sync. */
  birthday: number | null;
  /** The height up to which payments with clues are found. A preview takes it ahead of the scan. */
  detectedThrough: number | null;
  /** The height up to which every payment and spend is found. */
  scannedThrough: number | null;
  /** The ranges of blocks whose memos or payments are still missing. {@link WalletHandle.recover} fills one. */
  gaps: readonly Gap[];
  /** How far the sync under way has come with its preview, its scan and its memos. */
  progress: Progress | null;
  /** The result of the last sync that ran to its end. */
  lastSync: SyncResult | null;
  /**
   * Why opening, a rescan or the last sync failed. The next tick tries to open or sync again, and success
   * clears the error. While another tab or component has the storage, its code is `storage_in_use`.
   */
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
