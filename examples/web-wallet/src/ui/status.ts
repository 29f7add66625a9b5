/** The wallet's status. */

import type { Activity, WalletView } from "../model";
import { byId, say } from "./dom";

const TONES: Record<Activity["kind"], string> = {
  otherTab: "warn",
  opening: "warn",
  searching: "warn",
  watching: "good",
  unreachable: "bad",
  failed: "bad",
};

export function showStatus({ activity, scannedThrough }: WalletView): void {
  const reach =
    scannedThrough === undefined
      ? "Nothing scanned yet"
      : `Scanned through height ${String(scannedThrough)}`;
  byId("status", HTMLElement).className = `pill ${TONES[activity.kind]}`;
  say(
    "status",
    activity.kind === "otherTab"
      ? "Open in another tab"
      : reach + (activity.kind === "searching" ? " · searching…" : ""),
  );

  let trouble: string | undefined;
  if (activity.kind === "unreachable") {
    trouble =
      "The detector is not answering, so new payments will not show. The wallet keeps trying.";
  } else if (activity.kind === "failed") {
    trouble = `The search failed. ${activity.cause} The wallet keeps trying.`;
  } else if (activity.kind === "otherTab") {
    trouble = "This wallet is open in another tab. Close that one to see its payments here.";
  }
  say("trouble", trouble);
}
