/** The wallet that an app holds: its calls take turns, and its events go to the listeners. */

import * as check from "./check.js";
import { OmrError } from "./errors.js";
import { throwIfAny, type Failures, type Listener } from "./events.js";
import { abortable } from "./exchange.js";
import { decode } from "./json.js";
import { walletOpener } from "./keys.js";
import { memoryStorage, openStorage } from "./storage.js";
import { Sync } from "./sync.js";
import { detectorTransport, lightwalletdTransport, type Transport } from "./transport.js";
import type {
  Balance,
  Gap,
  HistoryEntry,
  Payment,
  Server,
  SpendableNote,
  WalletEvent,
} from "./types.js";
import {
  syncSettings,
  usualSettings,
  walletSettings,
  type SyncOptions,
  type Traffic,
  type UsualSettings,
  type WalletOptions,
} from "./wallet-options.js";
import { WalletState } from "./wallet-state.js";

export interface SyncResult extends Traffic {
  /** Those of this sync's `payment` events. */
  payments: Payment[];
  /** All that this sync reported, those payments included. */
  events: WalletEvent[];
  detectedThrough: number | null;
}

/**
 * Finds an account's payments and spends, and its servers do not learn what they are. In a long sync
 * its fields change, and its listeners are called, several times before the end.
 */
export interface Wallet {
  /** Every payment found so far, oldest first. Spent ones stay listed, and change is not. */
  readonly payments: readonly Payment[];
  /** The height up to which every payment **with a clue** is found, but for any `gaps`. */
  readonly detectedThrough: number | null;
  /** The height up to which every payment and spend is found, with a clue or without. */
  readonly scannedThrough: number | null;
  /** `null` if the keys are from an incoming viewing key. */
  readonly balance: Balance | null;
  /** The transactions that paid the account or spent its notes, oldest first. */
  readonly history: readonly HistoryEntry[];
  readonly gaps: readonly Gap[];
  /** From a call of `sync` until its last request and save. Waiting for listeners does not count. */
  readonly isSyncing: boolean;
  /**
   * The notes that `balance.spendable` counts. It does not wait for a sync under way, so from
   * `onPreview` on they can be spent while the scan goes on. A note stays listed until a sync sees the
   * block that spends it.
   */
  spendableNotes(): Promise<SpendableNote[]>;
  /**
   * Catches up with the chain. Calls that overlap run one after another. One that fails keeps, shows
   * and reports what it had scanned.
   */
  sync(options?: SyncOptions): Promise<SyncResult>;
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
  /** Aborts any sync, saves, releases the storage, and wipes the wallet's keys. */
  close(): Promise<void>;
}

/** Opens the wallet in `storage`, or starts a new one at `birthday`. It sends nothing until `sync`. */
export async function openWallet(options: WalletOptions): Promise<Wallet> {
  const open = walletOpener(check.object("options", options).keys);
  const [settings, usual] = [walletSettings(options), usualSettings(options)];
  const detector = detectorTransport(options);
  const { lightwalletd } = settings;
  const transports = {
    detector,
    lightwalletd:
      lightwalletd === undefined ? detector : lightwalletdTransport(lightwalletd, options),
  };
  const storage = await openStorage(options.storage ?? memoryStorage());
  try {
    const { native, call } = await open(settings, storage.state);
    return wrap(await WalletState.of(native, call, storage), transports, usual);
  } catch (error) {
    await storage.close().catch(() => undefined);
    throw error;
  }
}

/** Only closures hold the state, so nothing that prints the result can reach the core. */
function wrap(
  state: WalletState,
  transports: Record<Server, Transport>,
  usual: UsualSettings,
): Wallet {
  const { native, call, log } = state;
  const syncs = new Set<AbortController>();
  let queue: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;
  /** The last event that every listener has handled. */
  let handled = 0;

  /** Only one task at a time drives the core and writes to the storage. */
  function inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = queue.then(task);
    queue = result.catch(() => undefined);
    return result;
  }

  function checkOpen(): void {
    if (closing) throw new OmrError("disposed", "the wallet has been closed");
  }

  function deliver(failures: Failures): Promise<void> {
    return log.deliver(failures, (id) => {
      handled = id;
      if (closing) return;
      // The core hears at once, so that the saves of a sync under way carry it. A save of its own waits
      // its turn, and if that fails the next sync or the close saves again.
      const told = call(() => native.acknowledge(id)).catch(() => undefined);
      inTurn(() => told.then(() => state.saveChanges())).catch(() => undefined);
    });
  }

  async function sync(options: SyncOptions = {}): Promise<SyncResult> {
    const settings = syncSettings(usual, options);
    const onProgress = check.optional("onProgress", options.onProgress, check.callback);
    const onUpdate = check.optional("onUpdate", options.onUpdate, check.callback);
    const onPreview = check.optional("onPreview", options.onPreview, check.callback);
    checkOpen();

    const failures: Failures = new Map();
    const deliveries: Promise<void>[] = [];
    const startDelivery = (): void => void deliveries.push(deliver(failures));
    const run = async (signal: AbortSignal): Promise<SyncResult> => {
      const before = log.lastId;
      const callbacks = { onProgress, onUpdate, onPreview, deliver: startDelivery };
      const driver = new Sync({ state, transports, signal, ...callbacks });
      await driver.run(settings);
      const events = log.since(before);
      const payments = events.flatMap((event) => (event.type === "payment" ? [event.payment] : []));
      return { payments, events, detectedThrough: state.shown.detectedThrough, ...driver.traffic };
    };
    const result = await abortable(options.signal, async (controller) => {
      syncs.add(controller);
      try {
        return await inTurn(() => run(controller.signal));
      } finally {
        syncs.delete(controller);
        // Out of turn, since a listener may call the wallet.
        startDelivery();
        await Promise.all(deliveries);
        if (syncs.size === 0) await queue;
      }
    });
    throwIfAny(failures);
    return result;
  }

  return {
    get payments() {
      return state.shown.payments;
    },
    get detectedThrough() {
      return state.shown.detectedThrough;
    },
    get scannedThrough() {
      return state.shown.scannedThrough;
    },
    get balance() {
      return state.shown.balance;
    },
    get history() {
      return state.shown.history;
    },
    get gaps() {
      return state.shown.gaps;
    },
    get isSyncing() {
      return syncs.size > 0;
    },
    async spendableNotes() {
      checkOpen();
      return decode(await call(() => native.spendableNotes()));
    },
    sync,
    async rescan(height) {
      check.integer("height", height);
      checkOpen();
      await inTurn(async () => {
        await call(() => native.rescan(height));
        await state.saveChanges();
        await state.show();
      });
    },
    subscribe(listener) {
      checkOpen();
      const unsubscribe = log.subscribe(check.callback("listener", listener));
      // A listener that fails now is called again by the next sync, which reports it.
      void Promise.resolve().then(() => deliver(new Map()));
      return unsubscribe;
    },
    close() {
      log.clear();
      for (const controller of syncs) controller.abort();
      return (closing ??= inTurn(() => state.close(handled)));
    },
  };
}
