import * as check from "./check.js";
import { OmrError, reason } from "./errors.js";
import { inUse, isInUse, type Release } from "./locks.js";
import { checkGlance, glanceAt } from "./state-size.js";

/**
 * Keeps one wallet's state, which is already encrypted. Use a built-in storage, or write your own:
 * `load` and `save` are enough.
 *
 * Spreading a built-in storage, as in `{ ...storage, save }`, copies only `load` and `save`. A
 * wrapper therefore sees every write, but has no lock unless you add one.
 *
 * A state is at most 1 GiB.
 *
 * @example
 * ```ts
 * const storage: WalletStorage = {
 *   load: () => database.get("wallet"),
 *   save: (state) => database.put("wallet", state),
 * };
 * ```
 *
 * @category Storage
 */
export interface WalletStorage {
  /**
   * Gives what was last saved with all that has been appended since, or nothing for a new wallet.
   */
  load(): Promise<Uint8Array | null | undefined>;
  /**
   * Replaces the whole state atomically: after a crash, `load` must give the old bytes or the new.
   */
  save(state: Uint8Array): Promise<void>;
  /**
   * Keeps the first `keep` bytes, and adds `piece` after them. After a crash, `load` must give the
   * old bytes, or the kept ones and any first part of `piece`.
   *
   * With this method most writes hold only what has changed. Without it, `save` gets the whole
   * state every time.
   */
  append?(keep: number, piece: Uint8Array): Promise<void>;
  /**
   * Takes the storage for one wallet, and gives the function that releases it. A holder that dies
   * must release it too. If another wallet has it, reject with an error whose `name` is
   * `"StorageInUse"`: the wallet then tries for a second, and fails with `storage_in_use`.
   *
   * Without this method nothing refuses a second wallet, and the app must open one at a time.
   */
  lock?(): Promise<() => Promise<void>>;
}

/** A storage that one wallet has to itself. */
export interface OpenStorage {
  /** What it held when it was opened. */
  state: Uint8Array | undefined;
  /** Durably leaves the first `keep` bytes of the stored state, and then `bytes`. */
  write(keep: number, bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** A wallet that is closing, or a page that is being reloaded, gets a second to let go. */
const LOCK_TRIES = 10;
const LOCK_PAUSE_MS = 100;

/**
 * Hides `append` and `lock` from spreading. Otherwise `{ ...storage, load, save }` would have most
 * writes go round the app's own `save`.
 */
export function builtIn(storage: Required<WalletStorage>): Required<WalletStorage> {
  const hidden = { enumerable: false };
  return Object.defineProperties(storage, { append: hidden, lock: hidden });
}

/** No built-in storage has options, and one that was ignored would seem to work. */
export function refuseOptions(storage: string, options: unknown): void {
  const [key] = typeof options === "object" && options !== null ? Object.keys(options) : [];
  if (key !== undefined)
    throw new OmrError(
      "invalid_argument",
      `${storage} has no option ${key.slice(0, 40)}, nor any other`,
    );
}

/** Throws unless a state of `length` bytes has `keep` bytes to keep. */
export function checkKept(keep: number, length: number): void {
  if (keep > length)
    throw new Error(`the storage holds ${String(length)} bytes of the ${String(keep)} saved in it`);
}

/** Bytes to put at `offset`, in place of all that was there and after. */
export interface Piece {
  offset: number;
  bytes: Uint8Array;
}

/** The state that these pieces leave, when they are written in order. */
export function assemble(pieces: readonly Piece[]): Uint8Array {
  let length = 0;
  for (const { offset, bytes } of pieces) {
    checkKept(offset, length);
    length = offset + bytes.length;
  }
  const state = new Uint8Array(length);
  for (const { offset, bytes } of pieces)
    if (offset < length) state.set(bytes.subarray(0, length - offset), offset);
  return state;
}

/** The first `keep` bytes of `state`, and then `bytes`. */
export function extended(
  state: Uint8Array | undefined,
  keep: number,
  bytes: Uint8Array,
): Uint8Array {
  return assemble([
    { offset: 0, bytes: state ?? new Uint8Array() },
    { offset: keep, bytes },
  ]);
}

/**
 * Makes a storage that lasts as long as the object. One wallet can have it open at a time.
 *
 * @category Storage
 */
export function memoryStorage(): WalletStorage;
export function memoryStorage(options?: unknown): WalletStorage {
  refuseOptions("memoryStorage", options);
  let pieces: Piece[] = [];
  let holder: object | undefined;
  const soon = <T>(work: () => T): Promise<T> => Promise.resolve().then(work);
  return builtIn({
    load: () => soon(() => (pieces.length > 0 ? assemble(pieces) : undefined)),
    save: (state) =>
      soon(() => {
        pieces = [{ offset: 0, bytes: new Uint8Array(state) }];
      }),
    append: (keep, piece) =>
      soon(() => {
        const last = pieces[pieces.length - 1];
        checkKept(keep, last ? last.offset + last.bytes.length : 0);
        pieces.push({ offset: keep, bytes: new Uint8Array(piece) });
      }),
    lock: () =>
      soon(() => {
        if (holder) throw inUse();
        const own = (holder = {});
        return () =>
          soon(() => {
            if (holder === own) holder = undefined;
          });
      }),
  });
}

async function attempt<T>(verb: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const message = `cannot ${verb} the wallet's state: ${reason(cause)}`;
    throw new OmrError(isInUse(cause) ? "storage_in_use" : "storage_failed", message, cause);
  }
}

async function lockPatiently(storage: WalletStorage): Promise<Release | undefined> {
  for (let tries = 0; ; tries++) {
    try {
      return await storage.lock?.();
    } catch (error) {
      if (!isInUse(error) || tries === LOCK_TRIES) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, LOCK_PAUSE_MS));
  }
}

/** Locks and loads an app's storage, and names its errors. Close the result on every path. */
export async function openStorage(storage: WalletStorage): Promise<OpenStorage> {
  const methods = check.object("storage", storage) as Record<keyof WalletStorage, unknown>;
  check.callback("storage.load", methods.load);
  check.callback("storage.save", methods.save);
  check.optional("storage.append", methods.append, check.callback);
  check.optional("storage.lock", methods.lock, check.callback);

  const release = await attempt("open", () => lockPatiently(storage));
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= attempt("release", () => release?.()));

  let state: Uint8Array | undefined;
  try {
    const glance = await attempt("load", () => glanceAt(storage));
    if (glance) checkGlance(glance);
    state = (await attempt("load", () => storage.load())) ?? undefined;
    if (state !== undefined && !check.isBytes(state))
      throw check.invalid("what storage.load gives", "a Uint8Array or nothing");
  } catch (error) {
    await close().catch(() => undefined);
    throw error;
  }

  /** What a storage with no `append` holds. */
  let whole = state;
  const write = (keep: number, bytes: Uint8Array): Promise<void> =>
    attempt("save", async () => {
      if (closing) throw new Error("the storage has been closed");
      if (storage.append) return keep === 0 ? storage.save(bytes) : storage.append(keep, bytes);
      const next = extended(whole, keep, bytes);
      // The app may hand its copy's buffer to another thread.
      await storage.save(next.slice());
      whole = next;
    });
  return { state, write, close };
}
