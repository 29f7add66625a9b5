import { useComputed, useSignal } from "@preact/signals";
import { ArrowDownLeft, ArrowUpRight, Ban, Clock } from "lucide-preact";
import { formatCount, formatTime } from "../../format";
import { activityOf, type Activity } from "../../wallet/activity";
import type { Session } from "../../wallet/session";
import { Card, Dialog, Untrusted } from "../parts/display";
import { Details, signedAmount, statusOf } from "./Details";

const PAGE = 25;

export function ActivityList({ session }: { session: Session }) {
  const all = useComputed(() => activityOf(session.ledger.value)).value;
  const shown = useSignal(PAGE);
  // Only the key is kept, so that the dialog follows a reorg.
  const openKey = useSignal<string | undefined>(undefined);
  const opened = all.find(({ key }) => key === openKey.value);

  return (
    <Card title="Activity">
      {all.length === 0 && (
        <p class="empty">
          {session.hasSynced.value ? "No payments yet." : "Looking for your payments…"}
        </p>
      )}
      <ul class="rows">
        {all.slice(0, shown.value).map((activity) => (
          <li key={activity.key}>
            <Row activity={activity} onOpen={() => (openKey.value = activity.key)} />
          </li>
        ))}
      </ul>
      {all.length > shown.value && <button onClick={() => (shown.value += PAGE)}>Show more</button>}
      {opened && (
        <Dialog title="Transaction" onClose={() => (openKey.value = undefined)}>
          <Details activity={opened} />
        </Dialog>
      )}
    </Card>
  );
}

function Row({ activity, onOpen }: { activity: Activity; onOpen: () => void }) {
  const { status, isOutgoing, memos, hasUnknownMemo, time, height } = activity;
  const mined = isOutgoing ? ArrowUpRight : ArrowDownLeft;
  const Icon = { mined, pending: Clock, expired: Ban }[status];
  const [tone, title] = statusOf(activity);
  const when = time === null ? height > 0 && `Block ${formatCount(height)}` : formatTime(time);
  return (
    <button class={status} onClick={onOpen}>
      <span class={`disc ${tone}`}>
        <Icon />
      </span>
      <span class="what">
        <strong>{title}</strong>
        {memos[0] !== undefined && <Untrusted text={memos[0]} />}
        {hasUnknownMemo && <em>Memo unknown</em>}
      </span>
      <span class="how-much">
        <strong class={tone === "good" ? "gain" : undefined}>{signedAmount(activity)}</strong>
        <span>{when}</span>
      </span>
    </button>
  );
}
