/** A payment, from its form through its review to its receipt. */

import { useLayoutEffect, useState } from "preact/hooks";
import { activityOf } from "../../wallet/activity";
import type { Session } from "../../wallet/session";
import { Details } from "../home/Details";
import { Card } from "../parts/display";
import { PayForm, type Order } from "./PayForm";
import { Review } from "./Review";

export function Send({ session }: { session: Session }) {
  const [order, setOrder] = useState<Order>();
  const [txid, setTxid] = useState<string>();

  useLayoutEffect(() => void scrollTo(0, 0), [order, txid]);

  function sent(id: string): void {
    setOrder(undefined);
    setTxid(id);
  }

  if (txid) return <Receipt session={session} txid={txid} onDone={() => setTxid(undefined)} />;
  return (
    <>
      <div hidden={order !== undefined}>
        <PayForm session={session} onOrder={setOrder} />
      </div>
      {order && (
        <Review session={session} order={order} onBack={() => setOrder(undefined)} onSent={sent} />
      )}
    </>
  );
}

function Receipt({ session, txid, onDone }: { session: Session; txid: string; onDone(): void }) {
  const activity = activityOf(session.ledger.value).find((entry) => entry.txid === txid);
  return (
    <Card title="Receipt">
      {activity ? (
        <Details activity={activity} />
      ) : (
        <p class="empty">This payment is no longer in the wallet's history.</p>
      )}
      <button onClick={onDone}>Done</button>
    </Card>
  );
}
