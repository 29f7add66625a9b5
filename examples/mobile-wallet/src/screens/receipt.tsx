/** A payment on its way, and once it is mined. */

import { ActivityIndicator, StyleSheet, View } from "react-native";

import { abridge, formatZec } from "../format";
import { Button } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Card, Label, Page, styles } from "../ui/layout";
import { useColours } from "../ui/theme";
import type { PayStep, Receipt } from "../wallet/pay";

const STEPS: Record<PayStep, string> = {
  draft: "The demo chain’s helper builds the transaction",
  clue: "This app makes the clue",
  send: "The demo chain’s helper proves and signs",
};

const own = StyleSheet.create({
  card: { alignItems: "center", paddingVertical: 32 },
  badge: { padding: 16, borderRadius: 32 },
  text: { textAlign: "center" },
});

export function Sending({ step }: { step: PayStep }) {
  return (
    <Page>
      <Card style={own.card} aria-live="polite">
        <ActivityIndicator size="large" color={useColours().gold} />
        <Label kind="title">Paying</Label>
        <Label colour="muted" style={own.text}>
          {STEPS[step]}…
        </Label>
      </Card>
    </Page>
  );
}

export function Paid({ receipt, onDone }: { receipt: Receipt; onDone: () => void }) {
  const { amount, fee, height, txid, clues } = receipt;
  return (
    <Page>
      <Card style={own.card} testID="receipt">
        <View style={[own.badge, { backgroundColor: useColours().goodWash }]}>
          <Icon name="check" colour="good" size={32} />
        </View>
        <Label kind="title">Paid {formatZec(amount)}</Label>
        <View style={styles.centre}>
          <Label colour="muted">
            Mined at height {height}, {clues > 0 ? "with a clue" : "with no clue"}
          </Label>
          <Label colour="muted">Fee {formatZec(fee)}</Label>
        </View>
        <Label kind="mono" colour="muted">
          {abridge(txid)}
        </Label>
      </Card>
      <Button title="Done" primary onPress={onDone} />
    </Page>
  );
}
