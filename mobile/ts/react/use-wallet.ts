import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { AppState } from "react-native";

import type { Listener, SpendableNote, Wallet } from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { CLOSED, OPENING, Session, type WalletState } from "./session.js";
import { useLatest } from "./use-latest.js";
import { useSpending, type Spending } from "./use-spending.js";

/** The time between blocks since NU7. */
const BLOCK_MS = 25_000;
/** Timers take anything longer as no delay at all. */
const LONGEST_INTERVAL_MS = 2 ** 31 - 1;

export interface UseWalletOptions {
  /**
   * From the start of one sync to the start of the next; the default is 25 s. With `null` the wallet
   * syncs only when it opens, when the app returns, and when asked.
   */
  intervalMs?: number | null;
  /**
   * A limit on the outputs that each sync scans, as with `SyncOptions.scan`. By default there is none.
   * A change takes effect at the next sync.
   */
  scan?: number;
  /** Gets every event, as with `Wallet.subscribe`. Without it, events count as handled. */
  onEvent?: Listener;
  /** Called when a preview has ended, as with `SyncOptions.onPreview`. */
  onPreview?: () => void;
}

const FIELDS: check.Fields<UseWalletOptions> = {
  intervalMs: true,
  scan: true,
  onEvent: true,
  onPreview: true,
};

/** The calls for sending are `Wallet`'s. They wait while it opens, and change only with `open`. */
export interface WalletHandle extends WalletState, Spending {
  /** Syncs now, unless a sync is under way. The servers see when: never call it for an event. */
  sync: () => void;
  /** Fills the first gap. **The detector sees this**, so let the user decide. */
  recover: () => void;
  /** Forgets the chain from `height` on, as `Wallet.rescan` does, and syncs. */
  rescan: (height: number) => void;
  /** As `Wallet.spendableNotes`, which does not wait for a sync. Empty unless the wallet is open. */
  spendableNotes: () => Promise<SpendableNote[]>;
  /** Closes the wallet until `open` changes. Once this settles, its storage may be erased. */
  close: () => Promise<void>;
}

/**
 * Opens a wallet with `open`, and keeps it up with the chain while the app is in the foreground.
 * The wallet is closed on unmounting and whenever `open` changes, so memoise that function.
 */
export function useWallet(
  open: (() => Promise<Wallet>) | null,
  options: UseWalletOptions = {},
): WalletHandle {
  if (open) check.callback("open", open);
  check.fields("options", options, FIELDS);
  const { intervalMs = BLOCK_MS, scan = Infinity, onEvent, onPreview } = options;
  check.optional("onEvent", onEvent, check.callback);
  check.optional("onPreview", onPreview, check.callback);
  if (intervalMs !== null) check.integer("intervalMs", intervalMs, 1, LONGEST_INTERVAL_MS);
  if (scan !== Infinity) check.integer("scan", scan, 0, Number.MAX_SAFE_INTEGER);
  const [report, setReport] = useState({ open, state: open ? OPENING : CLOSED });
  const session = useRef<Session>(undefined);
  const listener = useLatest(onEvent);
  const previewListener = useLatest(onPreview);
  const scanLimit = useLatest(scan);

  useEffect(() => {
    if (!open) return;
    const opened = new Session(
      open,
      (event) => listener.current?.(event),
      () => previewListener.current?.(),
      () => scanLimit.current,
      (state) => {
        setReport({ open, state });
      },
    );
    // "inactive" is only an overlay, such as a permission prompt, and the app runs on under it.
    const follow = (appState: string | null | undefined): void => {
      if (appState === "background") opened.suspend();
      else opened.resume();
    };
    const subscription = AppState.addEventListener("change", follow);
    follow(AppState.currentState);
    session.current = opened;
    return () => {
      subscription.remove();
      void opened.close();
    };
  }, [open, listener, previewListener, scanLimit]);

  useEffect(() => session.current?.schedule(intervalMs), [open, intervalMs]);

  const sync = useCallback(() => session.current?.sync(), []);
  const recover = useCallback(() => session.current?.recover(), []);
  const rescan = useCallback(
    (height: number) => session.current?.rescan(check.integer("height", height)),
    [],
  );
  const spendableNotes = useCallback(
    () => session.current?.spendableNotes() ?? Promise.resolve([]),
    [],
  );
  const close = useCallback(async () => {
    if (!session.current) return;
    setReport({ open: session.current.open, state: CLOSED });
    await session.current.close();
  }, []);
  const spend = useSpending(session, open);
  // One account's payments are never rendered under another's `open`.
  const state = !open ? CLOSED : report.open === open ? report.state : OPENING;
  return useMemo(
    () => ({ ...state, ...spend, sync, recover, rescan, spendableNotes, close }),
    [state, spend, sync, recover, rescan, spendableNotes, close],
  );
}
