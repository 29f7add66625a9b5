import { useSignal } from "@preact/signals";
import { paymentUri, qrSvg, removeClueKey } from "zcash-omr";
import { formatZec, parseZec } from "../format";
import type { Session } from "../wallet/session";
import { Address, Card, Untrusted } from "./parts/display";
import { CopyButton, Field, Problem, TaskButton } from "./parts/forms";
import { useLatest } from "./parts/useLatest";
import { useTask } from "./parts/useTask";

/** A code and all that it holds. The card shows both from this one object, so they cannot differ. */
interface Invoice {
  text: string;
  svg: string;
  amount?: bigint;
  memo?: string;
}

async function invoiceFor(
  address: string,
  typedAmount: string,
  typedMemo: string,
): Promise<Invoice> {
  const amount = typedAmount.trim() ? parseZec(typedAmount) : undefined;
  const memo = typedMemo || undefined;
  const text = amount || memo ? await paymentUri({ address, amount, memo }) : address;
  return { text, svg: await qrSvg(text), amount, memo };
}

const FORMS = [
  { hasClueKey: true, name: "With a clue key", note: "Payments show sooner." },
  { hasClueKey: false, name: "Plain", note: "If a wallet refuses the other." },
];

export function Receive({ session }: { session: Session }) {
  const { addressIndex, showsClueKey } = session.profile.value;
  const [amount, memo] = [useSignal(""), useSignal("")];
  const task = useTask();

  const addresses = useLatest(async () => {
    const long = await session.keys.address(addressIndex);
    return { long, plain: await removeClueKey(long) };
  }, [addressIndex]);
  const addressWith = (hasClueKey: boolean) => addresses.value?.[hasClueKey ? "long" : "plain"];
  const shown = addressWith(showsClueKey);
  const { value: invoice, error } = useLatest(
    async () => (shown ? invoiceFor(shown, amount.value, memo.value) : undefined),
    [shown, amount.value, memo.value],
  );

  return (
    <Card
      title="Receive"
      aside={<TaskButton task={task} work={() => session.nextAddress()} label="New address" />}
    >
      <figure class="qr">
        <div>
          {invoice && (
            <img src={`data:image/svg+xml,${encodeURIComponent(invoice.svg)}`} alt="QR code" />
          )}
        </div>
        <figcaption>
          <div>
            <strong>Address #{addressIndex}</strong>
            {invoice &&
              (invoice.amount ? ` · asks for ${formatZec(invoice.amount)} ZEC` : " · any amount")}
            {invoice?.memo && <Untrusted text={invoice.memo} />}
          </div>
          {invoice && invoice.text !== shown && <CopyButton text={invoice.text} what="request" />}
        </figcaption>
      </figure>

      <fieldset class="options" aria-label="The address in the code">
        {FORMS.map(({ hasClueKey, name, note }) => {
          const address = addressWith(hasClueKey);
          return (
            <div key={name} class="option">
              <label>
                <input
                  type="radio"
                  name="address-form"
                  checked={hasClueKey === showsClueKey}
                  onChange={() =>
                    task.run(() => session.update(() => ({ showsClueKey: hasClueKey })))
                  }
                />
                <strong>{name}</strong>
                <span class="hint">{note}</span>
                {address ? <Address address={address} /> : <code class="address">…</code>}
              </label>
              <CopyButton text={address} what={`address: ${name.toLowerCase()}`} />
            </div>
          );
        })}
      </fieldset>

      <div class="pair">
        <Field label="Ask for an amount" kind="amount" value={amount}>
          <span class="unit">ZEC</span>
        </Field>
        <Field label="Ask for a memo" placeholder="Optional" value={memo} />
      </div>
      <Problem text={task.error.value ?? addresses.error ?? error} />
    </Card>
  );
}
