import * as check from "./check.js";
import { OmrError } from "./errors.js";
import { EventLog, type Gap, type Listener, type Payment, type WalletEvent } from "./events.js";
import { abortable, report } from "./exchange.js";
import type { Balance, HistoryEntry, SpendableNote } from "./funds.js";
import { revive } from "./json.js";
import { walletOpener, type Keys } from "./keys.js";
import { guarded, memoryStorage, type WalletStorage } from "./storage.js";
import { sleep, Transport, type Outgoing, type TransportOptions } from "./transport.js";

/**
 * How the detector finds a wallet's rows. `"linear"` costs 18 bytes a row and a private fetch.
 *
 * `"constant"` costs about 0.4 MB for each 2^19 rows, in one round. The wallet uploads a 35 MB key
 * once, and **the detector can link all of its syncs** by it. Until the detector has worked through
 * the range, a sync fails with `detector_unavailable`. `{ capacity }` is the same with room for that
 * many matches in those rows, from 1 to 256, in place of 50.
 */
export type Digest = "linear" | "constant" | { capacity: number };

const DEFAULT_CAPACITY = 50;

function capacityOf(digest: unknown): number | undefined {
  if (digest === "linear") return undefined;
  if (digest === "constant") return DEFAULT_CAPACITY;
  if (Object(digest) !== digest)
    throw check.invalid("digest", '"linear", "constant" or { capacity }');
  return check.integer("capacity", (digest as { capacity?: unknown }).capacity);
}

export interface WalletOptions extends TransportOptions {
  keys: Keys;
  /** The first block to look at. A saved wallet keeps the one that it started with. */
  birthday: number;
  /** The default is `memoryStorage()`. */
  storage?: WalletStorage;
  /**
   * A range with at most this many records is downloaded whole and trial-decrypted, with no key
   * sent. The default is 1,600; with 0 every range goes through digest and fetch.
   */
  downloadThreshold?: number;
  /** The rows fetched from each page of 2^19, from 1 to 1,024. The default is 64. */
  batch?: number;
  /** The default is `"linear"`. */
  digest?: Digest;
  /**
   * The rounds of private look-ups that follow any range that is not downloaded, from 0 to 16. Each
   * checks a batch of notes, and follows a chain of change for one more link. The default is 4. With
   * 0 the wallet only finds payments.
   */
  spendRounds?: number;
  /** The notes checked, and the outputs searched, in each round, from 1 to 64. The default is 16. */
  spendBatch?: number;
}

export interface SyncOptions {
  /** Aborting keeps what has been covered, and rejects with the code `aborted`. */
  signal?: AbortSignal;
  /** Called before each request. */
  onProgress?: (progress: Progress) => void;
  /**
   * Go on to fill the first of the wallet's gaps. **The detector sees which page that is, and how
   * many batches it takes**, and a dishonest one can learn about ten bits of the clue secret each time.
   * Never set it by default or in a loop: let the user decide.
   */
  recover?: boolean;
  /** Overrides the wallet's, as when recovering from a constant digest's overflow. */
  digest?: Digest;
  /**
   * Run the rounds of look-ups even after a download, for `balance.pendingNotes`. Set only then, it
   * tells the detector that the wallet had more to do than its rounds allowed.
   */
  lookUp?: boolean;
  /**
   * How many records to download and trial-decrypt after reaching the tip, rounded up to whole pages,
   * from where the last scan stopped. That finds payments without clues, and fills gaps. `Infinity`
   * scans to the tip, and a small number in each sync scans in the background.
   */
  scan?: number;
  /**
   * Have the detector delete this wallet's subscription to the constant digest first, with its key. This
   * sync then takes the linear digest, and the detector can link it to the subscription.
   */
  unsubscribe?: boolean;
}

/** None of this depends on what was decrypted. */
export interface Progress {
  phase:
    "checking" | "downloading" | "detecting" | "fetching" | "uploading" | "scanning" | "tracking";
  /** The last block covered, or while scanning the last one scanned. */
  height: number;
  /** The detector's tip, once that is known. */
  tipHeight: number | null;
  /** The bytes of the constant digest's key that are still to upload. */
  keyBytesLeft: number;
  bytesSent: number;
  bytesReceived: number;
}

export interface SyncResult {
  /** The payments that this sync found. */
  payments: Payment[];
  /** All that this sync reported, those payments included. */
  events: WalletEvent[];
  detectedThrough: number | null;
  bytesSent: number;
  bytesReceived: number;
}

/** Finds an account's payments through a detector, which does not learn what they are. */
export interface Wallet {
  /** Every payment found so far, oldest first. Spent ones stay listed, and change is not. */
  readonly payments: readonly Payment[];
  /** The height up to which every payment **with a clue** is found, but for any `gaps`. */
  readonly detectedThrough: number | null;
  /** The height up to which every payment is found, with a clue or without. See `SyncOptions.scan`. */
  readonly scannedThrough: number | null;
  /** `null` if the keys are from an incoming viewing key. */
  readonly balance: Balance | null;
  /** The transactions that paid the account or spent its notes, oldest first. */
  readonly history: readonly HistoryEntry[];
  readonly gaps: readonly Gap[];
  /**
   * The notes that `balance.spendable` counts, once any sync under way has ended. A note stays listed
   * until a sync sees the block that spends it.
   */
  spendableNotes(): Promise<SpendableNote[]>;
  /** Catches up with the detector. Calls that overlap run one after another. */
  sync(options?: SyncOptions): Promise<SyncResult>;
  /**
   * Calls `listener` with every event since the wallet was opened, and any that nobody handled
   * before, and returns a function that unsubscribes. If the app dies just after handling an event,
   * it gets that event again with the same `id`.
   */
  subscribe(listener: Listener): () => void;
  /** Aborts any sync, saves, and wipes the wallet's keys. */
  close(): Promise<void>;
}

/** How long the detector should hear nothing, so that it cannot time the opening of notes. */
interface Pause {
  pauseMs: number;
}

interface Snapshot extends Pause {
  detectedThrough: number | null;
  scannedThrough: number | null;
  balance: Balance | null;
  history: HistoryEntry[];
  payments: Payment[];
  gaps: Gap[];
  events: WalletEvent[];
}

type Step = Omit<Outgoing, "body"> &
  Pause &
  Pick<Progress, "phase" | "height" | "tipHeight" | "keyBytesLeft">;
type Traffic = Pick<Progress, "bytesSent" | "bytesReceived">;

/** Opens the wallet in `storage`, or starts a new one at `birthday`. It sends nothing until `sync`. */
export async function openWallet(options: WalletOptions): Promise<Wallet> {
  const open = walletOpener(check.object("options", options).keys);
  const birthday = check.integer("birthday", options.birthday);
  const settings = {
    downloadThreshold: check.optional(
      "downloadThreshold",
      options.downloadThreshold,
      (name, value) => check.integer(name, value, 0, Number.MAX_SAFE_INTEGER),
    ),
    batch: check.optional("batch", options.batch, check.integer),
    spendRounds: check.optional("spendRounds", options.spendRounds, check.integer),
    spendBatch: check.optional("spendBatch", options.spendBatch, check.integer),
    capacity: capacityOf(options.digest ?? "linear"),
  };
  const transport = new Transport(options);
  const storage = guarded(options.storage ?? memoryStorage());
  const [native, call] = await open(birthday, await storage.load());

  const log = new EventLog();
  const syncs = new Set<AbortController>();
  let snapshot = revive(await call(() => native.settle())) as Snapshot;
  let handled = 0;
  /** When the core was last given a response, or told to stop. Its pause counts from then. */
  let workedAt = 0;
  // A clock that is set back must not lengthen the pause.
  const pauseLeft = ({ pauseMs }: Pause): number =>
    Math.min(pauseMs, workedAt + pauseMs - Date.now());
  let queue: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;
  log.extend(snapshot.events);

  /** Only one task at a time touches the core and the storage. */
  function inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = queue.then(task);
    queue = result.catch(() => undefined);
    return result;
  }

  async function save(): Promise<void> {
    await call(() => native.acknowledge(handled));
    await storage.save(await call(() => native.save()));
  }

  function deliver(): Promise<void> {
    return log.deliver((id) => {
      handled = id;
      // A failure shows at the next sync or at close, which both save again.
      if (!closing) inTurn(save).catch(() => undefined);
    });
  }

  async function exchangeAll(
    signal: AbortSignal,
    traffic: Traffic,
    onProgress: SyncOptions["onProgress"],
  ): Promise<void> {
    for (let json; (json = await call(() => native.step())) !== undefined;) {
      const { phase, height, tipHeight, keyBytesLeft, ...head } = JSON.parse(json) as Step;
      await sleep(pauseLeft(head), signal);
      report(onProgress, { phase, height, tipHeight, keyBytesLeft, ...traffic });
      const request = { ...head, body: await call(() => native.requestBody()) };
      await transport.exchange(request, signal, (status, body) => {
        workedAt = Date.now();
        traffic.bytesSent += request.body.length;
        traffic.bytesReceived += body.length;
        return call(() => native.respond(status, body));
      });
      await save();
    }
  }

  async function sync(syncOptions: SyncOptions = {}): Promise<SyncResult> {
    const {
      signal,
      onProgress,
      recover,
      digest,
      lookUp,
      scan = 0,
      unsubscribe,
    } = check.object("options", syncOptions);
    const usual = unsubscribe ? undefined : settings.capacity;
    const capacity = digest === undefined ? usual : capacityOf(digest);
    const json = JSON.stringify({
      ...settings,
      capacity,
      recover: check.flag("recover", recover),
      lookUp: check.flag("lookUp", lookUp),
      unsubscribe: check.flag("unsubscribe", unsubscribe),
      scan:
        scan === Infinity
          ? Number.MAX_SAFE_INTEGER
          : check.integer("scan", scan, 0, Number.MAX_SAFE_INTEGER),
    });
    check.optional("onProgress", onProgress, check.callback);
    if (closing) throw new OmrError("disposed", "the wallet has been closed");

    const traffic = { bytesSent: 0, bytesReceived: 0 };
    let events: WalletEvent[] = [];
    const run = async (own: AbortSignal): Promise<void> => {
      try {
        await call(() => native.startSync(json));
        await exchangeAll(own, traffic, onProgress);
      } catch (error) {
        if ((await call(() => native.step())) !== undefined) workedAt = Date.now();
        throw error;
      } finally {
        // Saved before anyone hears of it, so that an event's id survives a crash.
        const settled = revive(await call(() => native.settle())) as Snapshot;
        await save();
        // If this is cut short, the next sync waits out the rest before its first request.
        await sleep(pauseLeft(settled), own).catch(() => undefined);
        snapshot = settled;
        events = log.extend(settled.events);
      }
    };
    await abortable(signal, async (controller) => {
      syncs.add(controller);
      try {
        await inTurn(() => run(controller.signal));
      } catch (error) {
        await deliver().catch(() => undefined);
        throw error;
      } finally {
        syncs.delete(controller);
      }
    });
    const { detectedThrough } = snapshot;
    await deliver();
    if (events.length > 0 && syncs.size === 0) await queue;
    const payments = events.flatMap((event) => (event.type === "payment" ? [event.payment] : []));
    return { payments, events, detectedThrough, ...traffic };
  }

  return {
    get payments() {
      return snapshot.payments;
    },
    get detectedThrough() {
      return snapshot.detectedThrough;
    },
    get scannedThrough() {
      return snapshot.scannedThrough;
    },
    get balance() {
      return snapshot.balance;
    },
    get history() {
      return snapshot.history;
    },
    async spendableNotes() {
      if (closing) throw new OmrError("disposed", "the wallet has been closed");
      return revive(await inTurn(() => call(() => native.spendableNotes()))) as SpendableNote[];
    },
    get gaps() {
      return snapshot.gaps;
    },
    sync,
    subscribe(listener) {
      if (closing) throw new OmrError("disposed", "the wallet has been closed");
      const unsubscribe = log.subscribe(check.callback("listener", listener));
      // A listener that fails now is called again by the next sync, which reports it.
      Promise.resolve()
        .then(deliver)
        .catch(() => undefined);
      return unsubscribe;
    },
    close() {
      log.clear();
      for (const controller of syncs) controller.abort();
      return (closing ??= inTurn(() =>
        save().finally(() => {
          native.free();
        }),
      ));
    },
  };
}
