import { useMemo } from "react";
import { FlatList, StyleSheet, View } from "react-native";
import type { HistoryEntry, Payment } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { abridge, formatZec } from "../format";
import { Button, Setting } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Card, Label, Notice, styles } from "../ui/layout";
import { useColours } from "../ui/theme";

const own = StyleSheet.create({
  badge: { padding: 10, borderRadius: 20, alignSelf: "flex-start" },
  notices: { gap: 12 },
  empty: { alignItems: "center", paddingVertical: 40 },
});

/** The text memos of each transaction's payments. */
function memosByTxid(payments: readonly Payment[]): Map<string | null, string[]> {
  const memos = new Map<string | null, string[]>();
  for (const { txid, memo } of payments) {
    if (memo) memos.set(txid, [...(memos.get(txid) ?? []), memo]);
  }
  return memos;
}

function Entry({ entry, memos = [] }: { entry: HistoryEntry; memos?: string[] }) {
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
        {memos.map((memo, index) => (
          <Label key={index}>{memo}</Label>
        ))}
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

/** Why the balance is not final, and what the user can do about it. */
function Unfinished({ wallet }: { wallet: WalletHandle }) {
  const { balance, gaps, lookUp, recover } = wallet;
  const pending = balance?.pendingNotes ?? 0;
  return (
    <>
      {pending > 0 && (
        <Card>
          <Notice tone="warn" title="The balance is not final">
            {pending === 1 ? "1 note is" : `${pending} notes are`} still to be checked, so it may be
            too high or too low. If you check now, the detector will see that you had more to do.
          </Notice>
          <Button title="Check the notes" onPress={lookUp} />
        </Card>
      )}
      {gaps.length > 0 && (
        <Card>
          <Notice tone="warn" title="Some payments may be missing">
            Heights {gaps.map((gap) => `${gap.fromHeight}–${gap.toHeight}`).join(", ")} need another
            look, or a scan. The detector will see that you asked, and learn from it.
          </Notice>
          <Button title="Look again" onPress={recover} />
        </Card>
      )}
    </>
  );
}

interface HistoryProps {
  wallet: WalletHandle;
  scanning: boolean;
  onScanning: (scanning: boolean) => void;
}

export function History({ wallet, scanning, onScanning }: HistoryProps) {
  const { history, payments } = wallet;
  const newestFirst = useMemo(() => [...history].reverse(), [history]);
  const memos = useMemo(() => memosByTxid(payments), [payments]);
  return (
    <FlatList
      contentContainerStyle={styles.page}
      data={newestFirst}
      keyExtractor={({ height, txid }) => `${height}/${txid}`}
      renderItem={({ item }) => <Entry entry={item} memos={memos.get(item.txid)} />}
      ListHeaderComponent={
        <View style={own.notices}>
          <Unfinished wallet={wallet} />
          <Setting title="Scan for payments without clues" value={scanning} onChange={onScanning}>
            <Label kind="small">
              The detector cannot find those. A scan downloads every record, and tries each one
              here.
            </Label>
          </Setting>
        </View>
      }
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
