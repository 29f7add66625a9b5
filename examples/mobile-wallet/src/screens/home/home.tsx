import { useMemo } from "react";
import { FlatList, StyleSheet, View } from "react-native";
import type { Keys } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { Button, Link, SmallButton } from "../../ui/buttons";
import { Logo } from "../../ui/icon";
import { Card, Label, List, Notice, styles } from "../../ui/layout";
import { GUTTER } from "../../ui/theme";
import { idOf, paymentsByTxid } from "../../wallet/history";
import { NETWORK_NAMES, type Connection } from "../../wallet/servers";
import { Faucet } from "../faucet";
import type { Go } from "../routes";
import { BalanceCard } from "./balance";
import { Entry } from "./entry";
import { SyncStatus } from "./sync-status";
import { Trouble } from "./trouble";

const own = StyleSheet.create({
  bar: { height: 56, paddingLeft: GUTTER, paddingRight: 6, gap: 10 },
  page: { paddingHorizontal: GUTTER, paddingTop: 4, paddingBottom: GUTTER, gap: 8 },
  top: { gap: 12 },
  heading: { marginTop: 4 },
});

/** The ranges whose memos did not all fit in the private fetch, or came damaged. */
function Gaps({ wallet: { gaps, recover } }: { wallet: WalletHandle }) {
  if (gaps.length === 0) return null;
  const heights = gaps.map((gap) => `${gap.fromHeight}–${gap.toHeight}`).join(", ");
  return (
    <Notice
      tone="warn"
      title="Some memos are unknown"
      actions={<Button title="Download the memos" fill onPress={recover} />}
    >
      Their payments are counted. If you download the memos at heights {heights}, the detector will
      see that you care about those blocks.
    </Notice>
  );
}

interface HomeProps {
  wallet: WalletHandle;
  keys: Keys;
  connection: Connection;
  isBackedUp: boolean;
  go: Go;
  /** Throws away the saved state, and opens the wallet again. */
  rebuild: () => Promise<void>;
}

export function Home({ wallet, keys, connection, isBackedUp, go, rebuild }: HomeProps) {
  const { balance, history, payments } = wallet;
  const newestFirst = useMemo(() => [...history].reverse(), [history]);
  const received = useMemo(() => paymentsByTxid(payments), [payments]);

  const top = (
    <View style={own.top}>
      <BalanceCard balance={balance} go={go} />
      <SyncStatus wallet={wallet} />
      <Trouble {...{ wallet, connection, go, rebuild }} />
      {!isBackedUp && (
        <List>
          <Link
            icon="key"
            tone="warn"
            title="Back up your wallet"
            detail="Only this device has its keys"
            onPress={() => go({ to: "backup" })}
          />
        </List>
      )}
      <Gaps wallet={wallet} />
      {balance && (
        <Label kind="title" style={own.heading}>
          Activity
        </Label>
      )}
    </View>
  );
  const empty = (
    <Card>
      <View style={styles.hero}>
        <Label kind="strong">{balance?.isFinal ? "No payments yet" : "None found so far"}</Label>
        <Label kind="small">What you receive and send will be listed here.</Label>
      </View>
      <Faucet keys={keys} connection={connection} />
    </Card>
  );

  return (
    <>
      <View style={[styles.row, own.bar]}>
        <Logo size={32} />
        <View style={styles.fill}>
          <Label kind="strong">OMR Wallet</Label>
          <Label kind="small" testID="network" style={{ marginTop: -3 }}>
            {NETWORK_NAMES[connection.network]}
          </Label>
        </View>
        <SmallButton title="Settings" icon="settings" onPress={() => go({ to: "settings" })} />
      </View>
      <FlatList
        contentContainerStyle={own.page}
        data={newestFirst}
        keyExtractor={idOf}
        renderItem={({ item }) => (
          <Entry
            entry={item}
            payments={received.get(item.txid) ?? []}
            onPress={() => go({ to: "transaction", id: idOf(item) })}
          />
        )}
        ListHeaderComponent={top}
        ListEmptyComponent={balance ? empty : undefined}
      />
    </>
  );
}
