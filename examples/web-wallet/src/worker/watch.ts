/** Keeps the wallet up with the detector, and reports each change. */

import { indexedDbStorage, OmrError, openWallet, type Keys, type Wallet } from "zcash-omr";
import { explain } from "../format";
import type { Activity, Entry, WalletView } from "../model";
import { DETECTOR_URL } from "./config";
import { storageName } from "./profile";
import { Recorder } from "./recorder";

/** Syncs start on a fixed clock, so that the timing of requests does not follow what the wallet pays or finds. */
const POLL_MS = 2000;
const TIMEOUT_MS = 60_000;
/** It is rounded up to a page. With one in each sync, a long scan does not hold up new payments. */
const SCAN_RECORDS = 1;

/** What the user has asked of the next sync. */
const asked = { scan: 0, lookUp: false };

export function setScanning(scanning: boolean): void {
  asked.scan = scanning ? SCAN_RECORDS : 0;
}

/** Has the next sync look up the pending notes. The detector sees this, so it is the user's choice. */
export function lookUp(): void {
  asked.lookUp = true;
}

/** Runs for the life of the page. Only one tab at a time writes the wallet's state. */
export async function watch(keys: Keys, report: (view: WalletView) => void): Promise<void> {
  let wallet: Wallet | undefined;
  let reorged = false;
  const recorder = new Recorder(() => {
    publish({ kind: "searching" });
  });

  function publish(activity: Activity): void {
    report({
      activity,
      detectedThrough: wallet?.detectedThrough ?? undefined,
      scannedThrough: wallet?.scannedThrough ?? undefined,
      balance: wallet?.balance ?? undefined,
      history: wallet ? entries(wallet) : [],
      gaps: wallet?.gaps.length ?? 0,
      reorged,
      traffic: recorder.traffic,
    });
  }

  const name = await storageName();
  const { held = [] } = await navigator.locks.query();
  const lock = `${name}-tab`;
  if (held.some((other) => other.name === lock)) publish({ kind: "otherTab" });

  await navigator.locks.request(lock, async () => {
    wallet = await openWallet({
      keys,
      birthday: 1,
      detector: DETECTOR_URL,
      storage: indexedDbStorage(name),
      fetch: recorder.fetch,
      // By default a short range is downloaded whole. This demo is of the digest and the fetch.
      downloadThreshold: 0,
      // Each round follows change for one more link. This page never spends, so one is enough.
      spendRounds: 1,
      // The loop below does the retrying, and tells the user meanwhile.
      retries: 0,
      timeoutMs: TIMEOUT_MS,
    });
    wallet.subscribe((event) => {
      reorged ||= event.type === "reorg";
    });
    publish({ kind: "opening" });

    for (;;) {
      const options = { ...asked };
      asked.lookUp = false;
      const activity = await wallet
        .sync(options)
        .then((): Activity => ({ kind: "watching" }), failure);
      recorder.endSync();
      publish(activity);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS - (Date.now() % POLL_MS)));
    }
  });
}

function entries({ history, payments }: Wallet): Entry[] {
  const memos = new Map<string | null, string[]>();
  for (const { txid, memo } of payments) {
    if (memo) memos.set(txid, [...(memos.get(txid) ?? []), memo]);
  }
  return history.map((entry) => ({ ...entry, memos: memos.get(entry.txid) ?? [] }));
}

function failure(error: unknown): Activity {
  if (error instanceof OmrError && error.code === "detector_unavailable")
    return { kind: "unreachable" };
  return { kind: "failed", cause: explain(error) };
}
