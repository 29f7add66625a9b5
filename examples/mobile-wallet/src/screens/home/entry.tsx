import { Pressable, StyleSheet, View } from "react-native";
import { abridgeAddress, type HistoryEntry, type Payment } from "react-native-zcash-omr";

import { formatChange, formatTime } from "../../format";
import { Badge } from "../../ui/icon";
import { Card, Label, styles } from "../../ui/layout";
import { netOf } from "../../wallet/history";
import { lookOf } from "../look";

const own = StyleSheet.create({
  card: { padding: 12 },
  line: { gap: 8, justifyContent: "space-between" },
  struck: { textDecorationLine: "line-through" },
});

/** The one thing that best tells a transaction from the others. An unknown memo may turn out empty. */
function gist({ recipients }: HistoryEntry, payments: readonly Payment[]): string | undefined {
  const memo = [...recipients, ...payments].find((part) => part.memo)?.memo;
  if (memo) return memo;
  const [first, ...others] = recipients;
  if (others.length > 0) return `To ${recipients.length} addresses`;
  if (first) return `To ${abridgeAddress(first.address)}`;
  return payments.some((payment) => !payment.hasDetails) ? "Memo unknown" : undefined;
}

function when({ status, time, height }: HistoryEntry): string {
  if (status === "pending") return "Waiting for a block";
  if (status === "expired") return "Nothing was paid";
  return time === null ? `Height ${height}` : formatTime(time);
}

interface EntryProps {
  entry: HistoryEntry;
  /** Its payments to this wallet. */
  payments: readonly Payment[];
  onPress: () => void;
}

export function Entry({ entry, payments, onPress }: EntryProps) {
  const { title, icon, tone } = lookOf(entry);
  const about = gist(entry, payments);
  const isExpired = entry.status === "expired";
  return (
    <Pressable role="button" onPress={onPress} style={({ pressed }) => pressed && styles.pressed}>
      <Card style={[styles.row, own.card]} testID="entry">
        <Badge name={icon} tone={tone} />
        <View style={styles.fill}>
          <View style={[styles.row, own.line]}>
            <Label kind="strong">{title}</Label>
            <Label
              kind="strong"
              colour={tone === "good" ? "good" : isExpired ? "muted" : "text"}
              style={isExpired && own.struck}
            >
              {formatChange(netOf(entry))}
            </Label>
          </View>
          {about && (
            <Label kind="small" colour="text" numberOfLines={1}>
              {about}
            </Label>
          )}
          <Label kind="small">{when(entry)}</Label>
        </View>
      </Card>
    </Pressable>
  );
}
