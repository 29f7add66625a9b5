/** The balance, how far it reaches, and the controls that complete it. */

import type { Remote } from "comlink";
import { formatCount, formatZec } from "../format";
import type { WalletView } from "../model";
import type { WalletApi } from "../worker/wallet.worker";
import { byId, say } from "./dom";

export function startBalance(api: Remote<WalletApi>): void {
  const scan = byId("scan-chain", HTMLInputElement);
  scan.addEventListener("change", () => void api.setScanning(scan.checked));
  byId("look-up", HTMLButtonElement).addEventListener("click", () => void api.lookUp());
}

export function showBalance(view: WalletView): void {
  const { balance, detectedThrough, scannedThrough, gaps, reorged } = view;
  if (!balance) return;
  const { total, spendable, pendingNotes, isFinal } = balance;
  say("total", formatZec(total));
  say("spendable", `${isFinal ? "" : "Not final · "}${formatZec(spendable)} ZEC spendable`);
  byId("spendable", HTMLElement).className = isFinal ? "muted" : "unsettled";
  say("detected", formatReach(detectedThrough));
  say("scanned", formatReach(scannedThrough));

  const notes = pendingNotes === 1 ? "1 note is" : `${formatCount(pendingNotes)} notes are`;
  byId("pending", HTMLElement).hidden = pendingNotes === 0;
  say(
    "pending-notes",
    `${notes} still to be checked, so the balance may be too high or too low. If you check now, the detector will see that you had more to do.`,
  );

  const notices = [];
  if (reorged) notices.push("The chain was reorganised, and the history follows the new blocks.");
  if (gaps > 0)
    notices.push(
      "Some blocks had too many matches or a damaged answer, and may hold more payments. A scan finds them.",
    );
  say("chain-notice", notices.join(" ") || undefined);
}

function formatReach(height: number | undefined): string {
  return height === undefined ? "No block yet" : `Height ${String(height)}`;
}
