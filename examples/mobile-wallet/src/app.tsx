import { StatusBar } from "expo-status-bar";
import { useState } from "react";
import { KeyboardAvoidingView, StyleSheet } from "react-native";
import { SafeAreaProvider, SafeAreaView } from "react-native-safe-area-context";

import { waitForOtherTabs } from "./platform/tabs";
import { Erase } from "./screens/settings/erase";
import { ServersForm } from "./screens/settings/servers";
import { Setup } from "./screens/setup/setup";
import { Wallet } from "./screens/wallet";
import { Button } from "./ui/buttons";
import { Badge } from "./ui/icon";
import { Failure, Label, styles } from "./ui/layout";
import { Middle, Screen, Waiting } from "./ui/screen";
import { MAX_WIDTH, useColours } from "./ui/theme";
import { useAsync } from "./ui/use-async";
import { useStuck } from "./ui/use-stuck";
import { eraseAccount, loadKeys } from "./wallet/account";
import { loadProfile } from "./wallet/profile";
import { loadSecret } from "./wallet/secret";
import { loadConnection } from "./wallet/servers";

/** A tab that is being reloaded lets go well within this. */
const OTHER_TAB_MS = 1000;

const own = StyleSheet.create({
  column: { flex: 1, width: "100%", maxWidth: MAX_WIDTH, alignSelf: "center" },
});

async function load() {
  const [connection, profile] = [await loadConnection(), await loadProfile()];
  const hasWallet = (await loadSecret()) !== undefined;
  const keys = hasWallet && connection ? await loadKeys(connection) : undefined;
  return { connection, profile, hasWallet, keys };
}

/** The secure store can fail for a moment, as on a locked phone, so erasing is only the second choice. */
function Unreadable({ error, restart }: { error: unknown; restart: () => void }) {
  const [isErasing, setIsErasing] = useState(false);
  if (isErasing)
    return <Erase erase={() => eraseAccount().then(restart)} onBack={() => setIsErasing(false)} />;
  return (
    <Screen
      title="OMR Wallet"
      footer={
        <>
          <Button title="Try again" look="primary" onPress={restart} />
          <Button title="Erase it, and restore a backup" onPress={() => setIsErasing(true)} />
        </>
      }
    >
      <Failure title="The wallet cannot be opened" error={error} />
    </Screen>
  );
}

/** Shows whichever part of the app the stores call for. `restart` reads them again. */
function Start({ restart }: { restart: () => void }) {
  const { value: stored, error } = useAsync(load);
  if (error !== undefined) return <Unreadable error={error} restart={restart} />;
  if (!stored) return <Waiting />;
  const { connection, profile, hasWallet, keys } = stored;
  if (!hasWallet) return <Setup servers={connection} onDone={restart} />;
  if (!connection || !keys) return <ServersForm onConnect={restart} />;
  function leave() {
    keys?.dispose();
    restart();
  }
  return <Wallet keys={keys} connection={connection} profile={profile} restart={leave} />;
}

const takeTurn = () => waitForOtherTabs().then(() => true);

function Root() {
  const { value: hasTurn, error } = useAsync(takeTurn);
  const isElsewhere = useStuck(hasTurn ? null : "waiting", OTHER_TAB_MS);
  const [run, setRun] = useState(0);
  if (hasTurn) return <Start key={run} restart={() => setRun((last) => last + 1)} />;
  if (error !== undefined) return <Failure title="The wallet cannot start" error={error} />;
  if (!isElsewhere) return <Waiting />;
  return (
    <Middle>
      <Badge name="copy" tone="warn" size={64} />
      <Label kind="title">This wallet is open in another tab</Label>
      <Label colour="muted" style={styles.centred}>
        Close that one, and it will open here.
      </Label>
    </Middle>
  );
}

export function App() {
  return (
    <SafeAreaProvider style={{ backgroundColor: useColours().page }}>
      <StatusBar style="auto" />
      <KeyboardAvoidingView behavior="padding" style={styles.fill}>
        <SafeAreaView style={own.column}>
          <Root />
        </SafeAreaView>
      </KeyboardAvoidingView>
    </SafeAreaProvider>
  );
}
