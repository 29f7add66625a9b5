import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { AppState } from "react-native";

import type { Listener, SpendableNote, Wallet } from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { CLOSED, OPENING, Session, type WalletState } from "./session.js";
import { useLatest } from "./use-latest.js";
import { useSpending } from "./use-spending.js";

/** The time between blocks since NU7. */
const BLOCK_MS = 25_000;
/** Timers take anything longer as no delay at all. */
const LONGEST_INTERVAL_MS = 2 ** 31 - 1;

/** The options of {@link useWallet}. The wallet's own, such as `lightwalletd`, go to `openWallet`. */
export interface UseWalletOptions {
  /**
   * The milliseconds from the start of one sync to the start of the next. The default is 25,000. With
   * `null` the wallet syncs only when it opens, when the app returns to the foreground, and when asked.
   */
  intervalMs?: number | null;
  /**
   * The most outputs that each sync scans, rounded up to whole pages. The default is no limit. With 0 the
   * wallet has only previews, and its balance is not final. A change takes effect at the next sync.
   */
  scan?: number;
  /** Gets every event, as a listener of `Wallet.subscribe` does. Without it, events count as handled. */
  onEvent?: Listener;
  /** Called when a preview has ended. `spendableNotes()` then has the notes that it found. */
  onPreview?: () => void;
}

const FIELDS: check.Fields<UseWalletOptions> = {
  intervalMs: true,
  scan: true,
  onEvent: true,
  onPreview: true,
};

/**
 * What {@link useWallet} returns: the wallet's state, and its calls.
 *
 * `propose`, `send`, `exportPczt` and `sendPczt` wait while the wallet opens, and reject with `disposed`
 * if it is not open. They keep their identity until `open` changes. From then on the old ones reject
 * with `disposed` too, so a call that was kept from one account never spends from the next.
 */
export interface WalletHandle extends WalletState {
  /** Prices a payment, as `Wallet.propose` does. A screen will usually call it through {@link useSend}. */
  propose: Wallet["propose"];
  /** Makes a proposed payment, as `Wallet.send` does. `history` shows it before it is broadcast. */
  send: Wallet["send"];
  /** Gives a proposed payment in the form that a hardware signer takes, as `Wallet.exportPczt` does. */
  exportPczt: Wallet["exportPczt"];
  /** Sends what a hardware signer has signed, as `Wallet.sendPczt` does. */
  sendPczt: Wallet["sendPczt"];
  /**
   * Syncs now, unless a sync is under way. The servers see when a wallet calls, so never call this
   * because a payment arrived or was sent.
   */
  sync: () => void;
  /**
   * Fills the first of `gaps`, in a sync that starts at once or after the one under way. **The detector
   * sees which range that is**, so let the user decide.
   */
  recover: () => void;
  /**
   * Aborts any sync, forgets the chain from `height` on as `Wallet.rescan` does, and syncs. It is the way
   * to follow a server after the error `different_chain`.
   */
  rescan: (height: number) => void;
  /**
   * The notes that can be spent, as from `Wallet.spendableNotes`. It does not wait for a sync, and gives
   * none unless the wallet is open.
   */
  spendableNotes: () => Promise<SpendableNote[]>;
  /** Closes the wallet until `open` changes. Once the promise settles, its storage may be erased. */
  close: () => Promise<void>;
}

/**
 * Opens a wallet, keeps it in sync while the app is in the foreground, and renders again when it changes.
 *
 * The wallet syncs when it opens, when the app returns to the foreground, and at each tick of a fixed
 * clock, like that of `Wallet.watch`. What a sync finds, how it fails and how long `onEvent` takes do not
 * move the ticks. A tick that falls during a sync is skipped, unless that sync is only waiting for `onEvent`.
 *
 * Going to the background aborts the sync and stops the ticks, and the next sync starts from the saved
 * state. It does not abort a send.
 *
 * Two components that are mounted together cannot share a wallet's storage, so call the hook once, above
 * both. A remount, such as StrictMode's, waits until the last wallet has let go of the storage.
 *
 * @param open - Calls `openWallet`. The wallet is closed on unmounting and whenever this function changes,
 * so memoise it. Pass `null` while there are no keys.
 * @param options - When to sync, and whom to tell. Changing them does not close the wallet.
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
