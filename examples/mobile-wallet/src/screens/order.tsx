/** Who is paid, how much, and by which carrier. */

import { View } from "react-native";
import type { Carrier, RequestedPayment } from "react-native-zcash-omr";

import { abridge, formatZec } from "../format";
import { Choice, Field } from "../ui/controls";
import { Card, Label, Notice } from "../ui/layout";
import { wantsMemo, type Order, type Quote } from "../wallet/pay";

const CARRIERS: [carrier: Carrier, title: string, detail: string][] = [
  ["shielded", "Shielded", "The clue hides in a dummy action."],
  ["opReturn", "OP_RETURN", "Public. Default nodes do not relay it."],
];

function Payee({ payment }: { payment: RequestedPayment }) {
  const { address, clueKey, clueOnly, amount, memo, memoBytes, label, message } = payment;
  return (
    <View>
      <Label kind="mono">{abridge(address, 16)}</Label>
      {clueKey && (
        <Label kind="small" colour="good">
          {clueOnly ? "Takes only payments with clues" : "Has a clue key"}
        </Label>
      )}
      {amount !== null && <Label kind="strong">{formatZec(amount)}</Label>}
      {label !== null && <Label kind="small">Calls itself: {label}</Label>}
      {message !== null && <Label kind="small">Message: {message}</Label>}
      {memoBytes && <Label kind="small">Memo: {memo ?? "not text"}</Label>}
    </View>
  );
}

export function OrderForm(props: { quote: Quote; order: Order; onChange: (order: Order) => void }) {
  const { quote, order, onChange } = props;
  const { payments, clues, fees } = quote;
  const openAmounts = payments.filter((payment) => payment.amount === null).length;
  return (
    <>
      <Card>
        {payments.map((payment, index) => (
          <Payee key={index} payment={payment} />
        ))}
        {clues < payments.length && (
          <Notice tone="warn" title="No clue key">
            The payment will carry no clue, and its owner’s scan will find it as usual.
          </Notice>
        )}
        {openAmounts > 0 && (
          <Field
            label={openAmounts > 1 ? "Amount in ZEC, for each" : "Amount in ZEC"}
            inputMode="decimal"
            placeholder="0.00"
            value={order.amount}
            onChangeText={(amount) => onChange({ ...order, amount })}
          />
        )}
        {payments.some(wantsMemo) && (
          <Field
            label="Memo"
            placeholder="Optional"
            value={order.memo}
            onChangeText={(memo) => onChange({ ...order, memo })}
          />
        )}
      </Card>
      {clues === 0 ? (
        <Label>Fee {formatZec(fees.shielded)}, with no clue.</Label>
      ) : (
        <View role="radiogroup" aria-label="The clue’s carrier" style={{ gap: 8 }}>
          {CARRIERS.map(([carrier, title, detail]) => (
            <Choice
              key={carrier}
              title={title}
              detail={detail}
              aside={`Fee ${formatZec(fees[carrier])}`}
              chosen={order.carrier === carrier}
              onPress={() => onChange({ ...order, carrier })}
            />
          ))}
        </View>
      )}
    </>
  );
}
