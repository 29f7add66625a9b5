/** The shielded balance, how far it reaches, and the button for missing memos. */

import type { Remote } from "comlink";
import type { ProgressPart } from "zcash-omr";
import { formatZec } from "../format";
import type { WalletView } from "../model";
import type { WalletApi } from "../worker/wallet.worker";
import { byId, say } from "./dom";

export function startBalance(api: Remote<WalletApi>): void {
  byId("recover", HTMLButtonElement).addEventListener("click", () => void api.recover());
}

export function showBalance(view: WalletView): void {
  const { balance, progress, detectedThrough, scannedThrough, gaps, reorged } = view;
  if (!balance) return;
  const { total, spendable, maybeSpent, isFinal } = balance;
  say("total", formatZec(total));
  say("spendable", `${isFinal ? "" : "Not final · "}${formatZec(spendable)} ZEC spendable`);
  byId("spendable", HTMLElement).className = isFinal ? "muted" : "unsettled";
  say(
    "maybe-spent",
    maybeSpent > 0n
      ? `Another ${formatZec(maybeSpent)} ZEC may have been spent. It will count if the scan finds that it was not.`
      : undefined,
  );
  showPart("preview-progress", progress?.preview);
  showPart("scan-progress", progress?.scan);
  say("detected", formatReach(detectedThrough));
  say("scanned", formatReach(scannedThrough));

  byId("gaps", HTMLElement).hidden = gaps === 0;
  say(
    "gaps-text",
    "Some memos are unknown, though their payments are counted. If you download them, the detector will see which blocks you care about.",
  );
  say(
    "chain-notice",
    reorged ? "The chain was reorganised, and the history follows the new blocks." : undefined,
  );
}

function showPart(id: string, part: ProgressPart | undefined): void {
  const bar = byId(id, HTMLProgressElement);
  bar.hidden = !part?.total;
  bar.value = part?.total ? part.done / part.total : 0;
}

function formatReach(height: number | undefined): string {
  return height === undefined ? "No block yet" : `Height ${String(height)}`;
}
