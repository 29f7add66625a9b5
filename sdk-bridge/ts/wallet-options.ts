/** What an app tells a wallet, and the checks on it. */

import * as check from "./check.js";
import { OmrError } from "./errors.js";
import type { Keys } from "./keys.js";
import type { SaplingParameterSource } from "./sapling.js";
import type { WalletStorage } from "./storage.js";
import type { SyncCallbacks } from "./sync.js";
import { unixTime } from "./timing.js";
import { baseUrl, TRANSPORT_FIELDS, type TransportOptions } from "./transport.js";
import type { Birthday, Confirmations, SyncPlace, SyncSettings, WalletSettings } from "./types.js";

/**
 * How the detector finds a wallet's rows. `"linear"` costs about 5 bytes a row and a private fetch.
 *
 * `"constant"` costs about 0.4 MB for each 2^19 rows, in one round. The wallet uploads a 35 MB key
 * once, and **the detector can link all of its syncs** by it. Until the detector has worked through
 * the range, a sync fails with `detector_unavailable`. `{ capacity }` is the same with room for that
 * many matches in those rows, from 1 to 256, in place of 50.
 */
export type Digest = "linear" | "constant" | { capacity: number };

export interface WalletOptions extends TransportOptions {
  keys: Keys;
  /**
   * The first block to look at. Give `"now"` for a new phrase, and for a restored one a height or a date from
   * before its first payment. Until a sync has covered a block, another height or date corrects it. From
   * then on the wallet keeps its own, which only `rescan` lowers. `"now"` never makes a saved wallet start later,
   * and never replaces a height or a date.
   */
  birthday: number | "now" | Date;
  /**
   * How many confirmations a note needs before it is spent. One number is for both kinds. The default is
   * ZIP 315's: 3 for change and 10 for others, and 1 on regtest. Giving it turns on the `confirmed` event.
   */
  confirmations?: number | Confirmations;
  /**
   * Needed only to spend Sapling notes, or to pay an address that has no newer receiver. They are fetched for
   * each such send, and checked by their hashes. **Whoever serves them sees that the wallet sends in Sapling.**
   */
  saplingParameters?: SaplingParameterSource;
  /**
   * The base URL of a light-wallet server that someone else than the detector's operator runs. Blocks
   * come from it, and count only if the detector has the same.
   *
   * Node speaks gRPC to it. Browsers and React Native speak gRPC-web, and so does Node to a remote
   * server if `fetch` is given: most servers need a proxy for that.
   */
  lightwalletd?: string;
  /**
   * Open on mainnet with a remote detector and no `lightwalletd`. **That detector can then invent
   * payments, and hide payments and spends.** Loopback, testnet and regtest need neither option.
   */
  trustDetector?: boolean;
  /** The default is `memoryStorage()`. */
  storage?: WalletStorage;
  /**
   * If at most this many outputs are new, their memos are downloaded whole, and otherwise a private
   * fetch takes a batch of them. The default is 1,600. With `Infinity` no memo is left unknown, and
   * with 0 every sync starts with a preview.
   */
  downloadThreshold?: number;
  /**
   * The payments that a preview fetches from each page of 2^19 rows, with half as many tagged actions, and
   * the least that a batch of memos holds: from 1 to 1,024. The default is 64.
   */
  batch?: number;
  /** The default is `"linear"`. */
  digest?: Digest;
}

export interface SyncOptions {
  /** Aborting keeps what has been covered, and rejects with the code `aborted`. */
  signal?: AbortSignal;
  /**
   * Called for each request, once it has gone, and about ten times a second while the wallet computes.
   */
  onProgress?: (progress: Progress) => void;
  /**
   * Called when the wallet's fields may have changed: at each stage of a long sync, and at the end even
   * of one that fails. A spend raises no event, so a screen needs this as well as a listener.
   */
  onUpdate?: () => void;
  /**
   * Called when a preview has ended, just after `onUpdate`. The balance and the history then have what it
   * found, and the wallet can send while the scan goes on. A long scan renews its preview from time to time.
   */
  onPreview?: () => void;
  /**
   * Go on to fill the first of the wallet's gaps. **The detector sees which range that is**, and a
   * dishonest one can provoke a gap to test whose an output is, or to learn about ten bits of the clue
   * secret. Never set it by default or in a loop: let the user decide.
   */
  recover?: boolean;
  /** Overrides the wallet's, as when recovering from a constant digest's overflow. */
  digest?: Digest;
  /**
   * The most outputs that this sync scans, rounded up to whole pages. The default is no limit. With 0
   * the wallet has only previews: it may miss payments without clues, and its balance is not final.
   */
  scan?: number;
  /**
   * Have the detector delete this wallet's subscription to the constant digest first, with its key. This
   * sync then takes the linear digest, and the detector can link it to the subscription.
   */
  unsubscribe?: boolean;
}

/** The bodies that have gone to and from both servers. */
export interface Traffic {
  bytesSent: number;
  bytesReceived: number;
}

/** None of this depends on what was decrypted. */
export interface Progress extends SyncPlace, Traffic {}

/** What holds for all of a wallet's syncs. */
export type UsualSettings = Pick<SyncSettings, "downloadThreshold" | "batch" | "capacity">;

export const WALLET_FIELDS: check.Fields<WalletOptions> = {
  ...TRANSPORT_FIELDS,
  keys: true,
  birthday: true,
  confirmations: true,
  saplingParameters: true,
  lightwalletd: true,
  trustDetector: true,
  storage: true,
  downloadThreshold: true,
  batch: true,
  digest: true,
  token: true,
};

const SYNC_FIELDS: check.Fields<SyncOptions> = {
  signal: true,
  onProgress: true,
  onUpdate: true,
  onPreview: true,
  recover: true,
  digest: true,
  scan: true,
  unsubscribe: true,
};

const DEFAULT_CAPACITY = 50;
/** How far ahead today's date can be, if it was read in another time zone. */
const DAY_SECONDS = 86_400;
/** The chain reaches this height in about 800 years, and the clock passed it in 2001. */
const LEAST_TIMESTAMP = 1e9;

function capacityOf(digest: unknown): number | undefined {
  if (digest === "linear") return undefined;
  if (digest === "constant") return DEFAULT_CAPACITY;
  if (Object(digest) !== digest)
    throw check.invalid("digest", '"linear", "constant" or { capacity }');
  const { capacity } = check.fields("digest", digest as { capacity: unknown }, { capacity: true });
  return check.integer("capacity", capacity);
}

/** Unlike `instanceof`, this knows dates from another realm. */
function isDate(value: unknown): value is Date {
  return Object.prototype.toString.call(value) === "[object Date]";
}

/** For a wallet that would start at this birthday. One that has its height opens whatever the clock says. */
export function refuseFutureDate(birthday: unknown): void {
  if (!isDate(birthday) || birthday.getTime() / 1000 <= unixTime() + DAY_SECONDS) return;
  const day = birthday.toISOString().replace(/T.*/, "");
  const message = `the birthday, ${day}, is in the future: give a date from before the first payment, or check the clock`;
  throw new OmrError("birthday_too_late", message);
}

function birthdayOf(birthday: unknown): Birthday {
  if (birthday === "now") return { now: unixTime() };
  if (typeof birthday === "number") {
    if (birthday >= LEAST_TIMESTAMP)
      throw check.invalid("birthday", "a Date if it is a time, since a number is a block's height");
    return { height: check.integer("birthday", birthday, 0, LEAST_TIMESTAMP - 1) };
  }
  const time = isDate(birthday) ? Math.floor(birthday.getTime() / 1000) : NaN;
  if (!(time >= 0)) throw check.invalid("birthday", 'a height, "now" or a Date');
  // A later one would miss what is paid until then.
  return { time: Math.min(time, unixTime()) };
}

function confirmationsOf(name: string, given: number | Confirmations): Confirmations {
  if (typeof given !== "object") return { change: check.integer(name, given, 1), others: given };
  const { change, others } = check.fields(name, given, { change: true, others: true });
  return {
    change: check.integer(`${name}.change`, change, 1),
    others: check.integer(`${name}.others`, others, 1),
  };
}

export function walletSettings(options: WalletOptions): WalletSettings {
  return {
    birthday: birthdayOf(options.birthday),
    confirmations: check.optional("confirmations", options.confirmations, confirmationsOf),
    detector: baseUrl("detector", options.detector),
    lightwalletd: check.optional("lightwalletd", options.lightwalletd, baseUrl),
    trustDetector: check.flag("trustDetector", options.trustDetector),
  };
}

export function usualSettings({ downloadThreshold, batch, digest }: WalletOptions): UsualSettings {
  return {
    downloadThreshold: check.optional("downloadThreshold", downloadThreshold, check.outputs),
    batch: check.optional("batch", batch, check.integer),
    capacity: capacityOf(digest ?? "linear"),
  };
}

/** A sync's settings but for the clock, which is read when its turn comes. */
export type SyncPlan = Omit<SyncSettings, "now">;

export function syncPlan(usual: UsualSettings, options: SyncOptions): SyncPlan {
  const { recover, digest, scan, unsubscribe } = check.fields("options", options, SYNC_FIELDS);
  const usualCapacity = unsubscribe ? undefined : usual.capacity;
  return {
    ...usual,
    capacity: digest === undefined ? usualCapacity : capacityOf(digest),
    scan: check.optional("scan", scan, check.outputs),
    recover: check.flag("recover", recover),
    unsubscribe: check.flag("unsubscribe", unsubscribe),
  };
}

export function syncCallbacks({ onProgress, onUpdate, onPreview }: SyncCallbacks): SyncCallbacks {
  return {
    onProgress: check.optional("onProgress", onProgress, check.callback),
    onUpdate: check.optional("onUpdate", onUpdate, check.callback),
    onPreview: check.optional("onPreview", onPreview, check.callback),
  };
}
