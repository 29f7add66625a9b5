/** Keeps the wallet up with the chain, and reports each change. */

import {
  indexedDbStorage,
  OmrError,
  openWallet,
  type Fetch,
  type Keys,
  type Progress,
  type Wallet,
} from "zcash-omr";
import { explain } from "../format";
import type { Activity, Entry, WalletView } from "../model";
import { DETECTOR_URL } from "./config";
import { storageName } from "./profile";
import { Recorder } from "./recorder";

/** Syncs start on a fixed clock, so that the timing of requests does not follow what the wallet pays or finds. */
const POLL_MS = 2000;
const TIMEOUT_MS = 60_000;

let isRecoveryAsked = false;

/** Has the next sync download a gap's memos. The detector sees this, so it is the user's choice. */
export function recover(): void {
  isRecoveryAsked = true;
}

function nextTick(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, POLL_MS - (Date.now() % POLL_MS)));
}

/** Gives nothing while another tab has the wallet. */
async function open(keys: Keys, name: string, fetch: Fetch): Promise<Wallet | undefined> {
  try {
    return await openWallet({
      keys,
      birthday: 1,
      // On mainnet, add the `lightwalletd` of another operator.
      detector: DETECTOR_URL,
      storage: indexedDbStorage(name),
      fetch,
      // By default a short range has no preview, and its memos are downloaded whole. This demo is of
      // the preview and the private fetch.
      downloadThreshold: 0,
      // The loop in `watch` does the retrying, and tells the user meanwhile.
      retries: 0,
      timeoutMs: TIMEOUT_MS,
    });
  } catch (error) {
    const cause = error instanceof OmrError ? error.cause : undefined;
    if (cause instanceof Error && cause.name === "StorageInUse") return undefined;
    throw error;
  }
}

/** Runs for the life of the page. The storage lets one tab at a time have the wallet. */
export async function watch(keys: Keys, report: (view: WalletView) => void): Promise<void> {
  let wallet: Wallet | undefined;
  let reorged = false;
  let progress: Progress | undefined;
  const recorder = new Recorder(() => {
    publish({ kind: "searching" });
  });

  function publish(activity: Activity): void {
    report({
      activity,
      detectedThrough: wallet?.detectedThrough ?? undefined,
      scannedThrough: wallet?.scannedThrough ?? undefined,
      balance: wallet?.balance ?? undefined,
      progress,
      history: wallet ? entries(wallet) : [],
      gaps: wallet?.gaps.length ?? 0,
      reorged,
      traffic: recorder.traffic,
    });
  }

  const name = await storageName();
  while (!(wallet = await open(keys, name, recorder.fetch))) {
    publish({ kind: "otherTab" });
    await nextTick();
  }
  wallet.subscribe((event) => {
    reorged ||= event.type === "reorg";
  });
  publish({ kind: "opening" });

  for (;;) {
    const syncing = wallet.sync({
      recover: isRecoveryAsked,
      onUpdate: recorder.report,
      onProgress(latest) {
        progress = latest;
        recorder.report();
      },
    });
    isRecoveryAsked = false;
    const activity = await syncing.then((): Activity => ({ kind: "watching" }), failure);
    progress = undefined;
    recorder.endSync();
    publish(activity);
    await nextTick();
  }
}

function entries({ history, payments }: Wallet): Entry[] {
  const memos = new Map<string | null, string[]>();
  const unknown = new Set<string | null>();
  for (const { txid, memo, hasDetails } of payments) {
    if (!hasDetails) unknown.add(txid);
    else if (memo) memos.set(txid, [...(memos.get(txid) ?? []), memo]);
  }
  return history.map((entry) => ({
    ...entry,
    memos: memos.get(entry.txid) ?? [],
    hasUnknownMemo: unknown.has(entry.txid),
  }));
}

function failure(error: unknown): Activity {
  if (error instanceof OmrError && error.code === "detector_unavailable")
    return { kind: "unreachable" };
  return { kind: "failed", cause: explain(error) };
}
