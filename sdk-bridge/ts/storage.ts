import * as check from "./check.js";
import { OmrError, reason } from "./errors.js";

/** Keeps one wallet's state, which is already encrypted. Open one wallet on it at a time. */
export interface WalletStorage {
  /** What was last saved, if anything. */
  load(): Promise<Uint8Array | null | undefined>;
  /** Replaces it whole: after a crash, `load` must give the old bytes or the new. */
  save(state: Uint8Array): Promise<void>;
}

/** Storage that lasts as long as the object. */
export function memoryStorage(): WalletStorage {
  let saved: Uint8Array | undefined;
  return {
    load: () => Promise.resolve(saved),
    save(state) {
      saved = state;
      return Promise.resolve();
    },
  };
}

/** Names the errors of an app's storage, and skips writes that would change nothing. */
export function guarded(storage: WalletStorage): {
  load(): Promise<Uint8Array | undefined>;
  save(state: Uint8Array): Promise<void>;
} {
  const methods = check.object("storage", storage) as Record<keyof WalletStorage, unknown>;
  check.callback("storage.load", methods.load);
  check.callback("storage.save", methods.save);
  let stored: Uint8Array | undefined;
  const attempt = async <T>(verb: string, work: () => Promise<T>): Promise<T> => {
    try {
      return await work();
    } catch (cause) {
      throw new OmrError(
        "storage_failed",
        `cannot ${verb} the wallet's state: ${reason(cause)}`,
        cause,
      );
    }
  };
  return {
    async load() {
      stored = (await attempt("load", () => storage.load())) ?? undefined;
      if (stored !== undefined && !check.isBytes(stored))
        throw check.invalid("what storage.load gives", "a Uint8Array or nothing");
      return stored;
    },
    async save(state) {
      if (stored?.length === state.length && stored.every((byte, i) => byte === state[i])) return;
      await attempt("save", () => storage.save(state));
      stored = state;
    },
  };
}
