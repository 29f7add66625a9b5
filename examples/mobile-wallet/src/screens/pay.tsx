import { getStringAsync } from "expo-clipboard";
import { useCallback, useRef, useState } from "react";
import { View } from "react-native";

import { explain } from "../format";
import { Button, Field } from "../ui/controls";
import { Card, Label, Notice, Page, styles } from "../ui/layout";
import { useAsync } from "../ui/use-async";
import { pay, quote, type Order, type PayStep, type Quote, type Receipt } from "../wallet/pay";
import { OrderForm } from "./order";
import { Paid, Sending } from "./receipt";
import { Scan } from "./scan";

const NEW_ORDER: Order = { amount: "", memo: "", carrier: "shielded" };

/** It stays mounted behind other tabs, so that a payment goes on; only the camera stops. */
export function Pay({ chainUrl, visible }: { chainUrl: string; visible: boolean }) {
  const [text, setText] = useState("");
  const [order, setOrder] = useState(NEW_ORDER);
  const [scanning, setScanning] = useState(false);
  const [step, setStep] = useState<PayStep>();
  const [receipt, setReceipt] = useState<Receipt>();
  const [failure, setFailure] = useState<[title: string, error: unknown]>();
  const paying = useRef(false);
  const { value: quoted, error: unreadable } = useAsync(
    useCallback(async () => (text.trim() ? quote(text) : undefined), [text]),
  );

  function choose(recipient: string) {
    setText(recipient);
    setScanning(false);
    setFailure(undefined);
  }

  function startOver() {
    choose("");
    setOrder(NEW_ORDER);
    setReceipt(undefined);
  }

  function paste() {
    getStringAsync().then(choose, (error: unknown) => setFailure(["Nothing was pasted", error]));
  }

  async function submit(confirmed: Quote) {
    // A second tap can land before the button is gone.
    if (paying.current) return;
    paying.current = true;
    setFailure(undefined);
    let title = "Check what you typed";
    try {
      const paid = await pay(chainUrl, confirmed, order, (next) => {
        title = next === "send" ? "The payment was not confirmed" : "Nothing was paid";
        setStep(next);
      });
      setReceipt(paid);
    } catch (error) {
      setFailure([title, error]);
    } finally {
      paying.current = false;
      setStep(undefined);
    }
  }

  if (receipt) return <Paid receipt={receipt} onDone={startOver} />;
  if (step) return <Sending step={step} />;
  if (scanning) return visible && <Scan onText={choose} onCancel={() => setScanning(false)} />;

  return (
    <Page>
      {quoted ? (
        <OrderForm quote={quoted} order={order} onChange={setOrder} />
      ) : (
        <Card>
          <Label kind="title">Who is it for?</Label>
          <Button title="Scan a code" icon="scan" primary onPress={() => setScanning(true)} />
          <Button title="Paste" icon="copy" onPress={paste} />
          <Field
            label="Address or payment request"
            placeholder="uregtest1… or zcash:…"
            value={text}
            onChangeText={choose}
          />
          {unreadable !== undefined && (
            <Notice tone="bad" title="That cannot be paid">
              {explain(unreadable)}
            </Notice>
          )}
        </Card>
      )}
      {failure && (
        <Notice tone="bad" title={failure[0]}>
          {explain(failure[1])}
        </Notice>
      )}
      {quoted && (
        <View style={styles.row}>
          <Button title="Cancel" fill onPress={startOver} />
          <Button title="Pay" icon="pay" fill primary onPress={() => void submit(quoted)} />
        </View>
      )}
      <Label kind="small">
        This app makes the clue. The demo chain’s helper builds, proves and signs the transaction,
        and pays from its faucet.
      </Label>
    </Page>
  );
}
