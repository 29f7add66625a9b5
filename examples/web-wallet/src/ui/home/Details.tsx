/** One transaction as it stands now. A receipt is this too, so it cannot outlive a reorg. */

import { formatCount, formatTime, formatZec, plural } from "../../format";
import type { Activity } from "../../wallet/activity";
import { Address, Fact, Untrusted, type Tone } from "../parts/display";
import { CopyButton } from "../parts/forms";

export function statusOf({ status, isOutgoing }: Activity): [Tone, string] {
  if (status === "expired") return ["bad", "Expired"];
  if (status === "pending") return ["warn", isOutgoing ? "Pending" : "Unconfirmed"];
  return isOutgoing ? ["plain", "Sent"] : ["good", "Received"];
}

export function signedAmount({ isOutgoing, amount }: Activity): string {
  return `${isOutgoing ? "−" : "+"}${formatZec(amount)} ZEC`;
}

function explanationOf(activity: Activity): string {
  const { status, isOutgoing, height, confirmations, isPending } = activity;
  if (status === "expired") return "It was not mined in time. Nothing was paid, not even the fee.";
  if (status === "pending") {
    return isOutgoing
      ? "It is waiting for a block. The wallet keeps sending it, so do not pay again."
      : "It is waiting for a block, and counts only once it is in one.";
  }
  const mined = `Mined in block ${formatCount(height)}, with ${plural(confirmations, "confirmation")}.`;
  return isPending ? `${mined} The scan may still find its change.` : mined;
}

export function Details({ activity }: { activity: Activity }) {
  const { txid, recipients, fee, time, memos, hasUnknownMemo, status, expiryHeight } = activity;
  const [tone, title] = statusOf(activity);
  return (
    <div class="stack">
      <div class={`headline ${status}`} role="status">
        <span class={`pill ${tone}`}>{title}</span>
        <p class="total">{signedAmount(activity)}</p>
        <p class="hint">{explanationOf(activity)}</p>
      </div>
      <dl class="facts ruled">
        {recipients.map(({ address, amount }) => (
          <Fact name="To">
            <Address address={address} />
            {formatZec(amount)} ZEC
          </Fact>
        ))}
        {memos.map((memo) => (
          <Fact name="Memo">
            <Untrusted text={memo} />
          </Fact>
        ))}
        {hasUnknownMemo && <Fact name="Memo">Unknown</Fact>}
        {fee !== null && <Fact name="Fee">{formatZec(fee)} ZEC</Fact>}
        {time !== null && <Fact name="Time">{formatTime(time)}</Fact>}
        {status === "pending" && expiryHeight !== null && (
          <Fact name="Expires">After block {formatCount(expiryHeight)}</Fact>
        )}
        {txid && (
          <Fact name="Transaction">
            <code title={txid}>{txid.slice(0, 12)}…</code>
            <CopyButton text={txid} what="transaction ID" />
          </Fact>
        )}
      </dl>
    </div>
  );
}
