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
 * How the detector tells a wallet which rows are its own in a preview. A row is one place on the
 * chain that could hold a clue.
 *
 * - `"linear"` costs about 5 bytes a row, and a private fetch.
 * - `"constant"` costs about 0.4 MB for each 2^19 rows, in one round. The wallet uploads a 35 MB
 *   key once, and **the detector can link all of its syncs** by it. Until the detector has worked
 *   through the range, a sync fails with `detector_unavailable`. The detector may ask for a
 *   {@link WalletOptions.token}.
 * - `{ capacity }` is the constant digest with room for that many matches in those rows, from 1 to
 *   256, in place of 50.
 *
 * @category Syncing
 */
export type Digest =
  | "linear"
  | "constant"
  | {
      /** The most matches that one digest can hold. */
      capacity: number;
    };

/**
 * The options of {@link openWallet}. Only `keys`, `birthday` and `detector` are required, but a
 * real wallet also needs `storage`, and on mainnet `lightwalletd`.
 *
 * @category Wallet
 */
export interface WalletOptions extends TransportOptions {
  /** The account, from {@link deriveKeys} or {@link deriveKeysFromViewingKey}. */
  keys: Keys;
  /**
   * Where the wallet starts to look for payments. It finds none from earlier.
   *
   * - `"now"` is for a new phrase. The time is saved at once, so a payment that comes before the
   *   first sync is found. It is lost with the saved state, and `"now"` then misses every earlier
   *   payment, so store a date or a height beside the phrase.
   * - A `Date` or a block's height is for a restored phrase. Choose one from before its first
   *   payment.
   *
   * The first sync turns a time into a height: a multiple of 1,000, from at least two hours
   * earlier. A birthday that the chain cannot have reached fails with `birthday_too_late`.
   *
   * **Correcting it.** Until a sync has covered a block, opening the wallet with another height or
   * `Date` corrects its birthday. After a first sync that failed or was killed, other keys can take
   * its storage too. Close the failed wallet first. From its first block on, a wallet keeps its own
   * birthday, whatever the clock says, and an earlier height is refused: use {@link Wallet.rescan}
   * to look further back. After a rescan from the birthday or earlier, a wallet never starts later,
   * and other keys cannot take its storage.
   *
   * **Reopening.** `"now"` never makes a saved wallet start later, so an app can always reopen one
   * with it. Nor does it replace a height or a `Date`, even one that was refused or was given with
   * other keys. Correct that with a height or a `Date`, such as `new Date()`.
   */
  birthday: number | "now" | Date;
  /**
   * How many confirmations a note needs before it is spent. Giving this option also turns on the
   * `confirmed` event.
   *
   * One number applies to both change and payments. Everyone can see the number for change in the
   * wallet's transactions, so to alter only when a payment counts, give `{ change: 3, others }`.
   *
   * @defaultValue 3 for change and 10 for others, as ZIP 315 advises, and 1 on regtest.
   */
  confirmations?: number | Confirmations;
  /**
   * Where to get the files that Sapling's proofs need. Only a send that spends Sapling notes, or
   * pays an address with no newer receiver, uses them, and without this option it rejects with
   * `sapling_parameters`. {@link ProposalTerms.needsSaplingParameters} says so beforehand.
   *
   * **Whoever serves them sees that the wallet sends in Sapling.**
   */
  saplingParameters?: SaplingParameterSource;
  /**
   * The base URL of a light-wallet server: lightwalletd, Zebra's own, or a second detector. Choose
   * one that the detector's operator does not run. Blocks come from it, and count only if the
   * detector has the same. So while either is honest, neither can invent a payment or hide one.
   *
   * On mainnet {@link openWallet} refuses a remote detector without this option, or with a server
   * on the same host, unless {@link WalletOptions.trustDetector} is set.
   *
   * Node speaks gRPC to it. Browsers and React Native speak gRPC-web, and so does Node to a remote
   * server if `fetch` is given. Most servers need a proxy for gRPC-web.
   *
   * @defaultValue None, and the detector serves the blocks too.
   */
  lightwalletd?: string;
  /**
   * Opens a mainnet wallet with a remote detector and no second operator, as for a detector of your
   * own. **That detector can then invent payments, and hide payments and spends.** A detector on
   * loopback, testnet or regtest needs neither this nor `lightwalletd`.
   *
   * @defaultValue `false`
   */
  trustDetector?: boolean;
  /**
   * Where the wallet keeps its encrypted state. It holds the storage until {@link Wallet.close}, or
   * until its process or tab ends.
   *
   * @defaultValue A new {@link memoryStorage}, so that nothing outlives the program.
   */
  storage?: WalletStorage;
  /**
   * Up to this many new outputs, a sync downloads all of their memos. Beyond that it fetches a
   * batch of them privately, and any that do not fit become a {@link Gap}.
   *
   * With `Infinity`, which suits a shop, a memo stays unknown only if the detector garbles it or
   * does not have its block. With 0 every sync starts with a preview.
   *
   * @defaultValue 1,600
   */
  downloadThreshold?: number;
  /**
   * How many payments a preview fetches from each page of 2^19 rows, from 1 to 1,024. It fetches
   * half as many notes of tagged change. This is also how many notes a long scan opens after each
   * 2^17 outputs, and the least that a batch of memos holds. Raise it for a busy account, but the
   * detector can tell settings apart.
   *
   * @defaultValue 64
   */
  batch?: number;
  /**
   * Which kind of digest a preview asks for.
   *
   * @defaultValue `"linear"`
   */
  digest?: Digest;
}

/**
 * The options of {@link Wallet.sync}.
 *
 * @category Syncing
 */
export interface SyncOptions {
  /** Aborts the sync, which keeps what it has covered and rejects with `aborted`. */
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
   * Called when a preview has ended, just after `onUpdate`. The balance, the history, the payments
   * and the spendable notes then have what it found, and the wallet can send while the scan goes
   * on. The balance is not final yet, and the `payment` events wait for the scan.
   *
   * A long scan renews its preview from time to time. A preview that fails is dropped with no call,
   * and the scan goes on.
   */
  onPreview?: () => void;
  /**
   * Also fills the first of {@link Wallet.gaps}. **The detector sees which range that is**, and a
   * dishonest one can provoke a gap to test whose an output is, or to learn about ten bits of the
   * clue secret. Never set it by default or in a loop: let the user decide.
   *
   * @defaultValue `false`
   */
  recover?: boolean;
  /**
   * The digest for this sync alone, as when recovering from a constant digest's overflow.
   *
   * @defaultValue The wallet's {@link WalletOptions.digest}.
   */
  digest?: Digest;
  /**
   * The most outputs that this sync scans, rounded up to whole pages. With 0 the wallet has only
   * previews: it may miss payments without clues, and its balance is not final.
   *
   * @defaultValue No limit.
   */
  scan?: number;
  /**
   * First has the detector delete this wallet's subscription to the constant digest, with its key.
   * This sync then takes the linear digest, and the detector can link it to the subscription.
   *
   * @defaultValue `false`
   */
  unsubscribe?: boolean;
}

/** The bodies that have gone to and from both servers. */
export interface Traffic {
  /** The bytes that this sync has sent to both servers, without headers. */
  bytesSent: number;
  /** The bytes that it has received from them, without headers. */
  bytesReceived: number;
}

/**
 * How far a sync has come. None of it depends on what the wallet has decrypted.
 *
 * @category Syncing
 */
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
  if (!isDate(birthday)) throw check.invalid("birthday", 'a height, "now" or a Date');
  const time = Math.floor(birthday.getTime() / 1000);
  if (!(time >= 0)) throw check.invalid("birthday", "a valid Date, from 1970 on");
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
