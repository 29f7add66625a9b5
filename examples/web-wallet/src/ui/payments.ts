/** The wallet's status, and the list of payments received. */

import { abridge, formatZec } from "../format";
import type { Activity, Received, WalletView } from "../model";
import { byId, create, say, untrusted } from "./dom";

const TONES: Record<Activity["kind"], string> = {
  otherTab: "warn",
  opening: "warn",
  searching: "warn",
  watching: "good",
  unreachable: "bad",
  failed: "bad",
};

const items = new Map<string, HTMLLIElement>();

export function showStatus({ activity, detectedThrough }: WalletView): void {
  const reach =
    detectedThrough === undefined
      ? "Nothing detected yet"
      : `Detected through height ${String(detectedThrough)}`;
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
    trouble = "Another tab is detecting this wallet's payments. Close it to see them here.";
  }
  say("trouble", trouble);
}

export function showPayments({ payments, gaps, reorged }: WalletView): void {
  say("total", formatZec(payments.reduce((sum, payment) => sum + payment.amount, 0n)));
  byId("no-payments", HTMLElement).hidden = payments.length > 0;

  const notices = [];
  if (reorged) notices.push("The chain was reorganised, and the list follows the new blocks.");
  if (gaps > 0)
    notices.push(
      "Some blocks had too many matches or a damaged answer, and may hold more payments.",
    );
  say("chain-notice", notices.join(" ") || undefined);

  // Items stay in place, so that only a new one is animated and announced.
  const current = new Set(payments.map((payment) => payment.id));
  for (const [id, item] of items) {
    if (current.has(id)) continue;
    item.remove();
    items.delete(id);
  }
  for (const payment of payments.filter(({ id }) => !items.has(id))) {
    const item = paymentItem(payment);
    items.set(payment.id, item);
    byId("payments", HTMLUListElement).prepend(item);
  }
}

function paymentItem({ amount, memo, height, txid }: Received): HTMLLIElement {
  const hash = create("code", "", abridge(txid, 6));
  hash.title = txid;
  return create(
    "li",
    "",
    create("strong", "", `+${formatZec(amount)} ZEC`),
    memo ? untrusted(memo) : "",
    create("span", "muted small", `Height ${String(height)} · `, hash),
  );
}
