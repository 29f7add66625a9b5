/** Who is paid, and how much. The form keeps what was typed, and only reads from it. */

import { getStringAsync } from "expo-clipboard";
import { useCallback } from "react";
import { View } from "react-native";
import {
  abridgeAddress,
  OmrError,
  type PaymentRequest,
  type RequestedPayment,
} from "react-native-zcash-omr";

import { explain, formatZec } from "../../format";
import { Button, SmallButton } from "../../ui/buttons";
import { Field } from "../../ui/inputs";
import { Card, Failure, Label, Notice } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useAction } from "../../ui/use-action";
import { useAsync } from "../../ui/use-async";
import { takesMemo, type Order } from "../../wallet/order";
import { kindOf } from "./kind";

function Payee({ payment }: { payment: RequestedPayment }) {
  const { address, pool, amount, memo, memoBytes, label, message } = payment;
  return (
    <View testID="payee" style={{ gap: 2 }}>
      {amount !== null && <Label kind="title">{formatZec(amount)}</Label>}
      <Label kind="mono">{abridgeAddress(address)}</Label>
      <Label kind="small" colour={pool === null ? "warn" : "good"}>
        {kindOf(payment)}
      </Label>
      {label !== null && <Label kind="small">Calls itself: {label}</Label>}
      {message !== null && <Label kind="small">Message: {message}</Label>}
      {memoBytes && <Label kind="small">Memo: {memo ?? "not text"}</Label>}
    </View>
  );
}

interface ComposeProps {
  order: Order;
  spendable: bigint;
  error: unknown;
  parse: (text: string) => Promise<PaymentRequest>;
  onChange: (order: Order) => void;
  onScan: () => void;
  onReview: () => void;
  onBack: () => void;
}

export function Compose(props: ComposeProps) {
  const { order, spendable, error, parse, onChange, onScan, onReview, onBack } = props;
  const { to, isMax } = order;
  const { value: request, error: unreadable } = useAsync(
    useCallback(async () => (to.trim() ? parse(to) : undefined), [to, parse]),
  );
  const pasting = useAction(async () => onChange({ ...order, to: await getStringAsync() }));
  const payments = request?.payments ?? [];
  const openAmounts = request ? payments.filter(({ amount }) => amount === null).length : 1;

  return (
    <Screen
      title="Send"
      onBack={onBack}
      footer={
        <>
          <Failure title="Nothing was pasted" error={pasting.error} />
          {error instanceof OmrError && error.code === "insufficient_funds" ? (
            <Notice tone="bad" title="Not enough funds">
              The amount and its fee come to more than the {formatZec(spendable)} that you can spend
              now.
            </Notice>
          ) : (
            <Failure title="This cannot be sent" error={error} />
          )}
          <Button title="Review" look="primary" disabled={!request} onPress={onReview} />
        </>
      }
    >
      <Field
        label="To"
        placeholder="Address or zcash: link"
        error={unreadable === undefined ? undefined : explain(unreadable)}
        value={to}
        onChangeText={(text) => onChange({ ...order, to: text })}
      >
        <SmallButton title="Paste" onPress={pasting.start} />
        <SmallButton title="Scan a code" icon="scan" onPress={onScan} />
      </Field>
      {request && (
        <Card>
          {payments.map((payment, index) => (
            <Payee key={index} payment={payment} />
          ))}
        </Card>
      )}
      {openAmounts > 0 && (
        <Field
          label={openAmounts > 1 ? "Amount in ZEC, for each" : "Amount in ZEC"}
          inputMode="decimal"
          placeholder={isMax ? "All that can be spent, less the fee" : "0.00"}
          hint={`${formatZec(spendable)} spendable`}
          value={isMax ? "" : order.amount}
          onChangeText={(amount) => onChange({ ...order, amount, isMax: false })}
        >
          {openAmounts === 1 && !isMax && (
            <SmallButton title="Max" onPress={() => onChange({ ...order, isMax: true })} />
          )}
        </Field>
      )}
      {(!request || payments.some(takesMemo)) && (
        <Field
          label="Memo"
          placeholder="Optional"
          hint="Encrypted for the recipient"
          value={order.memo}
          onChangeText={(memo) => onChange({ ...order, memo })}
        />
      )}
    </Screen>
  );
}
