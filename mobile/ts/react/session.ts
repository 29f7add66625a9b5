/** One wallet from opening to closing, and when it syncs. */

import type { OmrError } from "../../../sdk-bridge/ts/errors.js";
import type { Gap, Listener, Payment } from "../../../sdk-bridge/ts/events.js";
import type { Balance, HistoryEntry } from "../../../sdk-bridge/ts/funds.js";
import type { Progress, SyncOptions, SyncResult, Wallet } from "../../../sdk-bridge/ts/wallet.js";
import { named } from "./named.js";

/** `waiting` is between syncs, and `suspended` is while the app is in the background. */
export type WalletStatus = "closed" | "opening" | "syncing" | "waiting" | "suspended" | "failed";

export interface WalletState {
  status: WalletStatus;
  /** `null` until the wallet is open, and with an incoming viewing key. Say when it is not final. */
  balance: Balance | null;
  /** Oldest first, with sends. */
  history: readonly HistoryEntry[];
  /** Oldest first. */
  payments: readonly Payment[];
  /** Show it as "detected through height H": a payment without a clue may not be found. */
  detectedThrough: number | null;
  /** The height up to which payments without clues are found too. */
  scannedThrough: number | null;
  gaps: readonly Gap[];
  /** Of the sync under way. */
  progress: Progress | null;
  /** Of the last sync that ran to its end. */
  lastSync: SyncResult | null;
  /** Why opening or the last sync failed. It stays until a sync succeeds. */
  error: OmrError | null;
}

export const CLOSED: WalletState = {
  status: "closed",
  balance: null,
  history: [],
  payments: [],
  detectedThrough: null,
  scannedThrough: null,
  gaps: [],
  progress: null,
  lastSync: null,
  error: null,
};

export const OPENING: WalletState = { ...CLOSED, status: "opening" };

/** What the detector can see, and so only the user may ask for. */
type Extras = Pick<SyncOptions, "recover" | "digest" | "lookUp">;

interface Run {
  controller: AbortController;
  /** The wallet's list during the run's requests. The wallet replaces it after the last of them. */
  payments?: readonly Payment[];
}

/** Settles once every closed session has saved. Two wallets must not share a storage. */
let released: Promise<unknown> = Promise.resolve();

export class Session {
  private state = OPENING;
  private wallet: Wallet | undefined;
  private opening: Promise<void> | undefined;
  private run: Run | undefined;
  private timer: ReturnType<typeof setInterval> | undefined;
  private intervalMs: number | null = null;
  private awake = false;
  private closed = false;
  private asked: Extras | undefined;

  constructor(
    private readonly open: () => Promise<Wallet>,
    private readonly listener: Listener,
    private readonly recordsToScan: () => number,
    private readonly onState: (state: WalletState) => void,
  ) {
    onState(this.state);
    this.opening = this.openWallet();
  }

  /** Syncs now, and then on the schedule. */
  resume(): void {
    if (this.awake) return;
    this.awake = true;
    this.restartTimer();
    this.sync();
  }

  suspend(): void {
    this.awake = false;
    this.restartTimer();
    this.run?.controller.abort();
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
    else if (!this.exchanging(this.wallet)) void this.syncOnce(this.wallet);
  }

  recover(): void {
    // The same constant digest would overflow again.
    this.ask({ recover: true, digest: "linear" });
  }

  lookUp(): void {
    this.ask({ lookUp: true });
  }

  close(): void {
    this.closed = true;
    this.suspend();
    // Each step of a sync was saved, so a failure here costs at most a repeated event.
    const saved = this.wallet?.close() ?? this.opening;
    released = Promise.allSettled([released, saved]).then(() => undefined);
  }

  /** Adds to one sync: a new one, or else the one that follows the sync under way. */
  private ask(extras: Extras): void {
    this.asked = { ...this.asked, ...extras };
    this.sync();
  }

  /** A run that only waits for the listener must hold up nothing: the detector would see it. */
  private exchanging({ payments }: Wallet): boolean {
    return this.run !== undefined && (this.run.payments ?? payments) === payments;
  }

  /** Ticks count from the start of the schedule, so what a sync found or took cannot move them. */
  private restartTimer(): void {
    clearInterval(this.timer);
    if (!this.awake || this.intervalMs === null) return;
    this.timer = setInterval(() => {
      this.sync();
    }, this.intervalMs);
  }

  private async openWallet(): Promise<void> {
    try {
      await released;
      const wallet = this.closed ? undefined : await this.open();
      if (!wallet || this.closed) return await wallet?.close();
      this.wallet = wallet;
      wallet.subscribe((event) => {
        this.update({});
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
    const run: Run = (this.run = { controller: new AbortController() });
    const extras = this.asked;
    this.asked = undefined;
    this.update({ status: "syncing", progress: null });
    let outcome: Partial<WalletState>;
    try {
      const lastSync = await wallet.sync({
        ...extras,
        scan: this.recordsToScan(),
        signal: run.controller.signal,
        onProgress: (progress) => {
          run.payments = wallet.payments;
          if (this.run === run) this.update({ progress });
        },
      });
      outcome = { status: "waiting", lastSync, error: null };
    } catch (thrown) {
      outcome = { status: "failed", error: named(thrown) };
    }
    if (this.run !== run) {
      // Suspended or overtaken, but what it covered still counts.
      this.update({});
      return;
    }
    this.run = undefined;
    this.update({ ...outcome, progress: null });
    if (this.asked as Extras | undefined) this.sync();
  }

  private update(change: Partial<WalletState>): void {
    if (this.closed) return;
    const { balance, history, payments, detectedThrough, scannedThrough, gaps } =
      this.wallet ?? CLOSED;
    const found = { balance, history, payments, detectedThrough, scannedThrough, gaps };
    this.state = { ...this.state, ...change, ...found };
    this.onState(this.state);
  }
}
