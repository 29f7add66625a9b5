import { StatusBar } from "expo-status-bar";
import { useCallback, useState, type ReactNode } from "react";
import { ActivityIndicator, StyleSheet, View } from "react-native";
import { SafeAreaProvider, SafeAreaView } from "react-native-safe-area-context";
import type { Keys } from "react-native-zcash-omr";
import { useWallet } from "react-native-zcash-omr/react";

import { explain } from "./format";
import { Header } from "./screens/header";
import { History } from "./screens/history";
import { Pay } from "./screens/pay";
import { Receive } from "./screens/receive";
import { ServersForm } from "./screens/servers";
import { Notice, Page, styles } from "./ui/layout";
import { Tabs, type Tab } from "./ui/tabs";
import { MAX_WIDTH, useColours } from "./ui/theme";
import { useAsync } from "./ui/use-async";
import { DEFAULT_SERVERS, loadAccount, open, type Connection } from "./wallet/account";

/** Short, since the demo chain mines on demand. Paying does not sync: the detector would see it. */
const POLL_MS = 4000;

const own = StyleSheet.create({
  column: { flex: 1, width: "100%", maxWidth: MAX_WIDTH, alignSelf: "center" },
  hidden: { display: "none" },
});

interface WalletProps {
  keys: Keys;
  connection: Connection;
  onConnect: (connection: Connection) => void;
}

function Wallet({ keys, connection, onConnect }: WalletProps) {
  const [tab, setTab] = useState<Tab>("receive");
  const wallet = useWallet(
    useCallback(() => open(keys, connection), [keys, connection]),
    { intervalMs: POLL_MS },
  );
  const panel = (name: Tab, screen: ReactNode) => (
    <View style={name === tab ? styles.fill : own.hidden}>{screen}</View>
  );
  function reconnect(next: Connection) {
    onConnect(next);
    setTab("receive");
  }
  return (
    <>
      <Header wallet={wallet} />
      {panel("receive", <Receive keys={keys} />)}
      {panel("pay", <Pay chainUrl={connection.chain} visible={tab === "pay"} />)}
      {tab === "history" && <History wallet={wallet} />}
      {tab === "servers" && <ServersForm initial={connection} onConnect={reconnect} />}
      <Tabs current={tab} onChange={setTab} />
    </>
  );
}

function Start() {
  const { value: account, error } = useAsync(loadAccount);
  const [chosen, choose] = useState<Connection>();
  if (error !== undefined) {
    return (
      <Page>
        <Notice tone="bad" title="The wallet cannot start">
          {explain(error)}
        </Notice>
      </Page>
    );
  }
  if (!account) return <ActivityIndicator style={styles.fill} />;
  const connection = chosen ?? account.connection;
  if (!connection) return <ServersForm initial={DEFAULT_SERVERS} onConnect={choose} />;
  return <Wallet keys={account.keys} connection={connection} onConnect={choose} />;
}

export function App() {
  return (
    <SafeAreaProvider style={{ backgroundColor: useColours().page }}>
      <StatusBar style="auto" />
      <SafeAreaView style={own.column}>
        <Start />
      </SafeAreaView>
    </SafeAreaProvider>
  );
}
