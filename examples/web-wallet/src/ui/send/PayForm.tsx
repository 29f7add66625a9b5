import { useSignal } from "@preact/signals";
import { AtSign, ScanLine } from "lucide-preact";
import { parsePayment, type PayInput, type Proposal, type RequestedPayment } from "zcash-omr";
import { formatZec, parseZec } from "../../format";
import type { Session } from "../../wallet/session";
import { Card } from "../parts/display";
import { Field, Form } from "../parts/forms";
import { useLatest } from "../parts/useLatest";
import { useTask } from "../parts/useTask";
import { NameDialog } from "./NameDialog";
import { Payee } from "./Payee";
import { ScannerDialog } from "./ScannerDialog";

/** What the form asks for, and its price with the usual carrier. */
export interface Order {
  payees: RequestedPayment[];
  inputs: PayInput[];
  proposal: Proposal;
}

export function PayForm({ session, onOrder }: { session: Session; onOrder(order: Order): void }) {
  // Nothing rewrites these while the user types. A request's own values are only shown over them.
  const [text, amount, memo] = [useSignal(""), useSignal(""), useSignal("")];
  const isMax = useSignal(false);
  const name = useSignal<string | undefined>(undefined);
  const dialog = useSignal<"scanner" | "name" | undefined>(undefined);
  const task = useTask();

  async function read(request: string): Promise<RequestedPayment[]> {
    if (!request.trim()) return [];
    return (await parsePayment(request, { network: session.keys.network })).payments;
  }

  const { value: payees = [], error } = useLatest(() => read(text.value), [text.value]);
  const [only] = payees;
  const fixedAmount = only?.amount == null ? undefined : formatZec(only.amount);
  const fixedMemo = only?.memoBytes ? (only.memo ?? "Not text") : undefined;

  function inputOf(payee: RequestedPayment, isAlone: boolean): PayInput {
    const { address, memoBytes, pool } = payee;
    if (payee.amount === null && !isAlone) {
      throw new Error("A request for several payments must give each its amount.");
    }
    return {
      address,
      amount: payee.amount ?? (isMax.value ? "max" : parseZec(amount.value)),
      memoBytes,
      memo: isAlone && pool && !memoBytes ? memo.value || undefined : undefined,
    };
  }

  async function review(): Promise<void> {
    const typed = () => [text.value, amount.value, memo.value, isMax.value].join("\n");
    const before = typed();
    // The text is read again, since what is shown may be a keystroke behind.
    const payees = await read(text.value);
    if (payees.length === 0) throw new Error("Paste or scan an address first.");
    const inputs = payees.map((payee) => inputOf(payee, payees.length === 1));
    const proposal = await session.propose(inputs);
    if (typed() !== before) throw new Error("The form changed meanwhile. Review it again.");
    onOrder({ payees, inputs, proposal });
  }

  function fill(request: string, foundAs?: string): void {
    text.value = request;
    name.value = foundAs;
    task.error.value = dialog.value = undefined;
  }

  const close = () => (dialog.value = undefined);
  const spendable = session.ledger.value.balance?.spendable ?? 0n;

  return (
    <Card title="Send" aside={<span class="hint">{formatZec(spendable)} ZEC spendable</span>}>
      <Form task={task} action="Review" onSubmit={review}>
        <Field
          label="To"
          kind="code"
          placeholder="Address or zcash: request"
          value={text}
          error={error}
          onInput={() => (name.value = task.error.value = undefined)}
        />
        <div class="buttons">
          <button type="button" onClick={() => (dialog.value = "scanner")}>
            <ScanLine /> Scan a code
          </button>
          <button type="button" onClick={() => (dialog.value = "name")}>
            <AtSign /> Find a name
          </button>
        </div>
        {payees.length > 0 && (
          <ul class="payees" aria-label="Recipients">
            {payees.map((payee) => (
              <Payee
                payee={payee}
                name={name.value}
                {...(payees.length > 1 && { amount: payee.amount, memo: payee.memo })}
              />
            ))}
          </ul>
        )}
        {payees.length <= 1 && (
          <>
            <Field
              label="Amount"
              kind="amount"
              value={amount}
              fixed={fixedAmount ?? (isMax.value ? "Everything, less the fee" : undefined)}
              hint={fixedAmount && "Set by the request."}
            >
              <span class="unit">ZEC</span>
              {fixedAmount === undefined && (
                <button
                  type="button"
                  class="small"
                  aria-pressed={isMax.value}
                  onClick={() => (isMax.value = !isMax.value)}
                >
                  Max
                </button>
              )}
            </Field>
            {only?.pool !== null && (
              <Field
                label="Memo"
                placeholder="Optional"
                value={memo}
                fixed={fixedMemo}
                hint={
                  fixedMemo === undefined ? "Only the recipient sees it." : "Set by the request."
                }
              />
            )}
          </>
        )}
      </Form>
      {dialog.value === "scanner" && <ScannerDialog check={read} onRead={fill} onClose={close} />}
      {dialog.value === "name" && <NameDialog session={session} onFound={fill} onClose={close} />}
    </Card>
  );
}
