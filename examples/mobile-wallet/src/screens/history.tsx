import { useMemo } from "react";
import { FlatList, StyleSheet, View } from "react-native";
import type { HistoryEntry, Payment } from "react-native-zcash-omr";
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

/** What a transaction's payments say. An unknown memo may turn out to be empty. */
interface Memos {
  texts: string[];
  hasUnknown: boolean;
}

function memosByTxid(payments: readonly Payment[]): Map<string | null, Memos> {
  const all = new Map<string | null, Memos>();
  for (const { txid, memo, hasDetails } of payments) {
    const memos = all.get(txid) ?? { texts: [], hasUnknown: false };
    if (!hasDetails) memos.hasUnknown = true;
    else if (memo) memos.texts.push(memo);
    all.set(txid, memos);
  }
  return all;
}

function Entry({ entry, memos }: { entry: HistoryEntry; memos?: Memos }) {
  const { goodWash, line } = useColours();
  const { height, txid, received, change, spent, isPending } = entry;
  const net = received + change - spent;
  const isSend = net < 0n;
  return (
    <Card style={styles.row} testID="entry">
      <View style={[own.badge, { backgroundColor: isSend ? line : goodWash }]}>
        <Icon name={isSend ? "pay" : "receive"} colour={isSend ? "text" : "good"} />
      </View>
      <View style={styles.fill}>
        <Label kind="strong">{isSend ? `−${formatZec(-net)}` : `+${formatZec(net)}`}</Label>
        {memos?.texts.map((memo, index) => (
          <Label key={index}>{memo}</Label>
        ))}
        {memos?.hasUnknown && (
          <Label kind="small" colour="warn">
            Memo unknown
          </Label>
        )}
        {isSend && (
          <Label kind="small" colour={isPending ? "warn" : "muted"}>
            {isPending ? "Sent. Change may still come back" : "Sent, fee included"}
          </Label>
        )}
        <Label kind="small">
          Height {height}
          {txid && ` · ${abridge(txid, 6)}`}
        </Label>
      </View>
    </Card>
  );
}

/** The ranges whose memos did not all fit in the private fetch, or came damaged. */
function Gaps({ wallet: { gaps, recover } }: { wallet: WalletHandle }) {
  const heights = gaps.map((gap) => `${gap.fromHeight}–${gap.toHeight}`).join(", ");
  return (
    <Card>
      <Notice tone="warn" title="Some memos are unknown">
        Their payments are counted. If you download the memos at heights {heights}, the detector
        will see that you care about those blocks.
      </Notice>
      <Button title="Download the memos" onPress={recover} />
    </Card>
  );
}

export function History({ wallet }: { wallet: WalletHandle }) {
  const { history, payments, gaps } = wallet;
  const newestFirst = useMemo(() => [...history].reverse(), [history]);
  const memos = useMemo(() => memosByTxid(payments), [payments]);
  return (
    <FlatList
      contentContainerStyle={styles.page}
      data={newestFirst}
      keyExtractor={({ height, txid }) => `${height}/${txid}`}
      renderItem={({ item }) => <Entry entry={item} memos={memos.get(item.txid)} />}
      ListHeaderComponent={gaps.length > 0 ? <Gaps wallet={wallet} /> : undefined}
      ListEmptyComponent={
        <Card style={own.empty}>
          <Icon name="history" colour="muted" size={32} />
          <Label kind="strong">No payments found yet</Label>
        </Card>
      }
      ListFooterComponent={
        <Label kind="small">
          The Pay tab spends the demo chain’s faucet, so it takes nothing from this balance.
        </Label>
      }
    />
  );
}
