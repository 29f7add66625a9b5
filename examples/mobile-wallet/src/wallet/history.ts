/** What the screens ask of the wallet's history. */

import type { HistoryEntry, Payment, Recipient } from "react-native-zcash-omr";

/** About 40 minutes of blocks. */
const RECENT_CONFIRMATIONS = 100;

/** A spend that only the preview has seen may have no txid yet. A block has one such entry at most. */
export const idOf = ({ txid, height }: HistoryEntry): string => txid ?? `block-${height}`;

export const isSend = ({ spent }: HistoryEntry): boolean => spent > 0n;

/** What it does to the balance once it is mined, fee included. */
export const netOf = ({ received, change, spent }: HistoryEntry): bigint =>
  received + change - spent;

/** The payments to this wallet in each transaction. They hold its memos. */
export function paymentsByTxid(payments: readonly Payment[]): Map<string | null, Payment[]> {
  const all = new Map<string | null, Payment[]>();
  for (const payment of payments) {
    const same = all.get(payment.txid);
    if (same) same.push(payment);
    else all.set(payment.txid, [payment]);
  }
  return all;
}

/** A send that paying `recipients` may repeat by mistake, as after a restart that hid its receipt. */
export function earlierSend(history: readonly HistoryEntry[], recipients: readonly Recipient[]) {
  return history.find(
    ({ status, confirmations, recipients: paid }) =>
      status !== "expired" &&
      confirmations < RECENT_CONFIRMATIONS &&
      paid.some((earlier) =>
        recipients.some(
          ({ address, amount }) =>
            address === earlier.address && (status === "pending" || amount === earlier.amount),
        ),
      ),
  );
}
