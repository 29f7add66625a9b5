/** Keeps the wallet up with the detector, and reports each change. */

import { indexedDbStorage, OmrError, openWallet, type Keys, type Wallet } from "zcash-omr";
import { explain } from "../format";
import type { Activity, WalletView } from "../model";
import { DETECTOR_URL } from "./config";
import { storageName } from "./profile";
import { Recorder } from "./recorder";

/** Syncs start on a fixed clock, so that the timing of requests does not follow what the wallet pays or finds. */
const POLL_MS = 2000;
const TIMEOUT_MS = 60_000;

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
      payments: (wallet?.payments ?? []).map(({ pool, txid, index, height, amount, memo }) => ({
        id: [pool, txid, index, height].join("/"),
        txid,
        height,
        amount,
        memo: memo ?? undefined,
      })),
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
      // The loop below does the retrying, and tells the user meanwhile.
      retries: 0,
      timeoutMs: TIMEOUT_MS,
    });
    wallet.subscribe((event) => {
      reorged ||= event.type === "reorg";
    });
    publish({ kind: "opening" });

    for (;;) {
      const activity = await wallet.sync().then((): Activity => ({ kind: "watching" }), failure);
      recorder.endSync();
      publish(activity);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS - (Date.now() % POLL_MS)));
    }
  });
}

function failure(error: unknown): Activity {
  if (error instanceof OmrError && error.code === "detector_unavailable")
    return { kind: "unreachable" };
  return { kind: "failed", cause: explain(error) };
}
