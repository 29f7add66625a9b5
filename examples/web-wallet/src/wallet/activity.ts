/** The history, as the app lists it. */

import type { HistoryEntry, Proposal } from "zcash-omr";
import type { Ledger } from "./session";

export interface Activity extends HistoryEntry {
  /** The txid, where the entry has one. */
  key: string;
  isOutgoing: boolean;
  /** What came in, or what left with its fee. */
  amount: bigint;
  memos: string[];
  hasUnknownMemo: boolean;
}

/** How long after a payment the same one again is taken for a slip. */
const REPEAT_SECONDS = 3600;

/** Newest first. What is pending leads, and what has expired takes its place in time. */
export function activityOf({ history, payments }: Ledger): Activity[] {
  const received = new Map<string | null, Ledger["payments"]>();
  for (const payment of payments) {
    received.set(payment.txid, [...(received.get(payment.txid) ?? []), payment]);
  }
  const place = ({ status, height, expiryHeight }: HistoryEntry): number =>
    ({ mined: height, pending: Number.MAX_SAFE_INTEGER, expired: expiryHeight ?? 0 })[status];

  return history
    .toSorted((a, b) => place(a) - place(b))
    .reverse()
    .map((entry) => {
      const own = received.get(entry.txid) ?? [];
      const net = entry.received + entry.change - entry.spent;
      const memos = [...entry.recipients, ...own].flatMap(({ memo }) => (memo ? [memo] : []));
      return {
        ...entry,
        key: entry.txid ?? `block ${String(entry.height)}`,
        isOutgoing: net < 0n,
        amount: net < 0n ? -net : net,
        memos: [...new Set(memos)],
        hasUnknownMemo: own.some((payment) => !payment.hasDetails),
      };
    });
}

/**
 * A pending or recent send that this proposal would repeat. The SDK never sends one proposal twice,
 * but a user who doubts that a payment went will enter it again.
 */
export function repeatedBy(proposal: Proposal, { history }: Ledger): HistoryEntry | undefined {
  const since = Date.now() / 1000 - REPEAT_SECONDS;
  return history.findLast(
    ({ status, time, recipients }) =>
      (status === "pending" || (status === "mined" && (time ?? Infinity) > since)) &&
      recipients.some((paid) =>
        proposal.recipients.some(
          ({ address, amount }) => address === paid.address && amount === paid.amount,
        ),
      ),
  );
}
