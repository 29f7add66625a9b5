import { StyleSheet, View } from "react-native";
import type { Balance } from "react-native-zcash-omr";

import { formatZec } from "../../format";
import { Button } from "../../ui/buttons";
import { Label, styles } from "../../ui/layout";
import { useColours } from "../../ui/theme";
import type { Go } from "../routes";

const own = StyleSheet.create({
  card: { padding: 20, gap: 18, borderRadius: 24 },
  figures: { gap: 2 },
});

/** The parts that cannot be spent yet, and what each is waiting for. */
function waiting(balance: Balance): string[] {
  const parts: [bigint, string][] = [
    [balance.confirming, "needs more confirmations"],
    [balance.pendingChange, "of change is pending"],
    [balance.unconfirmed, "more is on its way, unconfirmed"],
    [balance.maybeSpent, "more may have been spent: the scan will tell"],
  ];
  return parts.flatMap(([amount, why]) => (amount > 0n ? [`${formatZec(amount)} ${why}`] : []));
}

export function BalanceCard({ balance, go }: { balance: Balance | null; go: Go }) {
  return (
    <View testID="balance" style={[own.card, { backgroundColor: useColours().ink }]}>
      <View style={own.figures}>
        <Label kind="small" colour="onInkMuted">
          Shielded balance
        </Label>
        <Label kind="figure" colour="onInk" testID="total">
          {balance ? formatZec(balance.total) : "—"}
        </Label>
        {balance && (
          <>
            <Label colour={balance.isFinal ? "onInkMuted" : "gold"} testID="spendable">
              {balance.isFinal ? "" : "Not final · "}
              {formatZec(balance.spendable)} spendable
            </Label>
            {waiting(balance).map((line) => (
              <Label key={line} kind="small" colour="onInkMuted">
                {line}
              </Label>
            ))}
          </>
        )}
      </View>
      <View style={styles.row}>
        <Button
          title="Receive"
          icon="receive"
          look="onInk"
          fill
          onPress={() => go({ to: "receive" })}
        />
        <Button
          title="Send"
          icon="send"
          look="primary"
          fill
          disabled={!balance}
          onPress={() => go({ to: "send" })}
        />
      </View>
    </View>
  );
}
