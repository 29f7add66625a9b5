import { useMemo } from "react";
import { FlatList, StyleSheet, View } from "react-native";
import type { Payment } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { abridge, formatZec } from "../format";
import { Button } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Card, Label, Notice, styles } from "../ui/layout";
import { useColours } from "../ui/theme";

const own = StyleSheet.create({
  badge: { padding: 10, borderRadius: 20, alignSelf: "flex-start" },
  empty: { alignItems: "center", paddingVertical: 40 },
});

function Entry({ payment }: { payment: Payment }) {
  return (
    <Card style={styles.row} testID="payment">
      <View style={[own.badge, { backgroundColor: useColours().goodWash }]}>
        <Icon name="receive" colour="good" />
      </View>
      <View style={styles.fill}>
        <Label kind="strong">+{formatZec(payment.amount)}</Label>
        {payment.memo ? <Label>{payment.memo}</Label> : null}
        <Label kind="small">
          Height {payment.height} · {abridge(payment.txid, 6)}
        </Label>
      </View>
    </Card>
  );
}

export function History({ wallet }: { wallet: WalletHandle }) {
  const { payments, gaps, recover } = wallet;
  const newestFirst = useMemo(() => [...payments].reverse(), [payments]);
  return (
    <FlatList
      contentContainerStyle={styles.page}
      data={newestFirst}
      keyExtractor={({ txid, pool, index }) => `${txid}/${pool}/${index}`}
      renderItem={({ item }) => <Entry payment={item} />}
      ListHeaderComponent={
        gaps.length > 0 ? (
          <Card>
            <Notice tone="warn" title="Some payments may be missing">
              Heights {gaps.map((gap) => `${gap.fromHeight}–${gap.toHeight}`).join(", ")} need
              another look. The detector will see that you asked, and learn from it.
            </Notice>
            <Button title="Look again" onPress={recover} />
          </Card>
        ) : undefined
      }
      ListEmptyComponent={
        <Card style={own.empty}>
          <Icon name="history" colour="muted" size={32} />
          <Label kind="strong">No payments found yet</Label>
        </Card>
      }
      ListFooterComponent={
        <Label kind="small">
          Only payments with a clue are found. Spent ones stay listed, so this is not a balance.
        </Label>
      }
    />
  );
}
