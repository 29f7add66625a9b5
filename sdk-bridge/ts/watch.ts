/** Syncing on a fixed clock. */

import * as check from "./check.js";
import { startClock } from "./clock.js";
import type { OmrError } from "./errors.js";
import { report } from "./exchange.js";
import type { SyncResult, Syncs } from "./syncs.js";
import { syncCallbacks, syncPlan, type SyncOptions, type UsualSettings } from "./wallet-options.js";

/**
 * The options of {@link Wallet.watch}.
 *
 * @category Syncing
 */
export interface WatchOptions extends Pick<SyncOptions, "onProgress" | "onPreview" | "scan"> {
  /**
   * The time from one tick to the next, in milliseconds. The servers see it, so an unusual one sets
   * the wallet apart.
   *
   * @defaultValue 25,000, which is a block's time.
   */
  intervalMs?: number;
  /** Called when the wallet's fields may have changed, by a sync or by a send. */
  onUpdate?: () => void;
  /**
   * Called after each sync that succeeds. If it throws, `onError` gets `listener_failed`.
   *
   * **A promise that it returns is not awaited.** The next sync can start, and call it again,
   * before that promise settles, and `onError` does not hear of a rejection.
   */
  onSync?: (result: SyncResult) => void;
  /** Called after each sync that fails. The next tick tries again. */
  onError?: (error: OmrError) => void;
}

const FIELDS: check.Fields<WatchOptions> = {
  intervalMs: true,
  scan: true,
  onProgress: true,
  onPreview: true,
  onUpdate: true,
  onSync: true,
  onError: true,
};

const INTERVAL_MS = 25_000;

/** Syncs now and at each tick that finds the wallet idle, and gives the function that stops that. */
export function watch(syncs: Syncs, usual: UsualSettings, options: WatchOptions): () => void {
  const { intervalMs = INTERVAL_MS, scan } = check.fields("options", options, FIELDS);
  check.integer("intervalMs", intervalMs, 1);
  const onSync = check.optional("onSync", options.onSync, check.callback);
  const onError = check.optional("onError", options.onError, check.callback);
  const [plan, callbacks] = [syncPlan(usual, { scan }), syncCallbacks(options)];
  const stopping = new AbortController();

  async function tick(): Promise<void> {
    if (syncs.isSyncing) return;
    try {
      const result = await syncs.sync(plan, callbacks, stopping.signal);
      if (!stopping.signal.aborted) report("onSync", onSync, result);
    } catch (error) {
      if (!stopping.signal.aborted) onError?.(error as OmrError);
    }
  }

  syncs.watchers.add(callbacks);
  const stopClock = startClock(intervalMs, () => void tick());
  void tick();
  return () => {
    stopClock();
    syncs.watchers.delete(callbacks);
    stopping.abort();
  };
}
