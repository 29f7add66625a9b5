import { useSignal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { OmrError, type Carrier, type SendStep } from "zcash-omr";
import { formatZec } from "../../format";
import { repeatedBy } from "../../wallet/activity";
import type { Session } from "../../wallet/session";
import { Card, Fact, Notice } from "../parts/display";
import { Checkbox, Choice, Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";
import { Observer } from "./Observer";
import { Payee } from "./Payee";
import type { Order } from "./PayForm";
import { Sending } from "./Sending";

type CarrierChoice = Carrier | "none";

const CARRIERS: Record<CarrierChoice, string> = {
  shielded: "Shielded",
  opReturn: "OP_RETURN",
  none: "No clue",
};
const CARRIER_NOTES: Record<CarrierChoice, string> = {
  shielded: "Hidden in an extra action. The recipient finds the payment sooner.",
  opReturn: "In a public output. The recipient finds the payment sooner.",
  none: "The recipient's wallet finds the payment by its scan, as usual.",
};

interface ReviewProps {
  session: Session;
  order: Order;
  onBack(): void;
  onSent(txid: string): void;
}

export function Review({ session, order, onBack, onSent }: ReviewProps) {
  const [proposal, setProposal] = useState(order.proposal);
  const [sending, setSending] = useState<{ step: SendStep; cancel(): void }>();
  const [wasCancelled, setWasCancelled] = useState(false);
  const password = useSignal("");
  const meansToRepeat = useSignal(false);
  const task = useTask();
  const carrier = proposal.carrier ?? "none";
  const earlier = repeatedBy(proposal, session.ledger.value);
  // Leaving the review calls off a send that is still checking the password.
  const [left] = useState(() => new AbortController());
  useEffect(() => () => left.abort(), []);

  async function price(choice: CarrierChoice): Promise<void> {
    setProposal(await session.propose(order.inputs, { carrier: choice }));
  }

  async function send(): Promise<void> {
    if (earlier && !meansToRepeat.value) throw new Error("Confirm that you mean to pay again.");
    const cancelled = new AbortController();
    setWasCancelled(false);
    try {
      const { txid } = await session.send(proposal, password.value, {
        signal: AbortSignal.any([cancelled.signal, left.signal]),
        onProgress: ({ step }) => setSending({ step, cancel: () => cancelled.abort() }),
      });
      onSent(txid);
    } catch (error) {
      const code = error instanceof OmrError ? error.code : undefined;
      if (code === "aborted") return setWasCancelled(true);
      if (code !== "proposal_outdated") throw error;
      await price(carrier);
      throw new Error("Nothing was sent, because the terms changed. Check the new ones.", {
        cause: error,
      });
    } finally {
      password.value = "";
      setSending(undefined);
    }
  }

  if (sending) return <Sending amount={proposal.amount} {...sending} />;
  return (
    <Card title="Review">
      <Form
        task={task}
        action={`Send ${formatZec(proposal.amount)} ZEC`}
        onSubmit={send}
        onBack={onBack}
      >
        <ul class="payees" aria-label="Recipients">
          {order.payees.map((payee, index) => (
            <Payee
              payee={payee}
              amount={order.payees.length > 1 ? payee.amount : null}
              memo={proposal.recipients[index]?.memo}
            />
          ))}
        </ul>
        {order.payees.some((payee) => payee.clueKey) && (
          <div class="field">
            <Choice
              label="How the clue travels"
              options={CARRIERS}
              value={carrier}
              isDisabled={task.isBusy.value}
              onChange={(choice) => task.run(() => price(choice))}
            />
            <p class="hint">{CARRIER_NOTES[carrier]}</p>
          </div>
        )}
        {!proposal.relayedByDefault && (
          <Notice tone="warn">Nodes with default settings do not relay this transaction.</Notice>
        )}
        <dl class="facts ruled">
          <Fact name="Amount">{formatZec(proposal.amount)} ZEC</Fact>
          <Fact name="Fee">{formatZec(proposal.fee)} ZEC</Fact>
          <Fact name="Total">
            <strong>{formatZec(proposal.total)} ZEC</strong>
          </Fact>
        </dl>
        <Observer proposal={proposal} />
        {proposal.needsSaplingParameters && !session.servers.saplingParameters && (
          <Notice tone="warn">
            This payment needs Sapling's parameters. Say where they are in Settings, under Servers.
          </Notice>
        )}
        {earlier && (
          <Notice tone="warn">
            <p>
              {earlier.status === "pending"
                ? "The same payment is already on its way."
                : "You made the same payment within the last hour."}
            </p>
            <Checkbox value={meansToRepeat}>I mean to pay again</Checkbox>
          </Notice>
        )}
        {wasCancelled && <Notice tone="plain">Cancelled. Nothing was sent.</Notice>}
        <Field label="Password" kind="password" value={password} />
      </Form>
    </Card>
  );
}
