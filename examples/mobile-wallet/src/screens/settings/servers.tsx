import { useState } from "react";

import { Button } from "../../ui/buttons";
import { Field, Segments } from "../../ui/inputs";
import { Failure, Label } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useAction } from "../../ui/use-action";
import {
  connect,
  DEFAULT_SERVERS,
  NETWORK_NAMES,
  type Connection,
  type Servers,
} from "../../wallet/servers";

const ABOUT: Record<Servers["network"], string> = {
  regtest:
    "A chain on your own computer, with a faucet. Each run of it is a new chain: connect again after restarting it.",
  test: "Zcash’s public test network. Its coins are free, and worth nothing.",
};

interface ServersProps {
  current?: Servers;
  onConnect: (connection: Connection) => void | Promise<void>;
  onBack?: () => void;
}

export function ServersForm({ current, onConnect, onBack }: ServersProps) {
  const [network, setNetwork] = useState(current?.network ?? "regtest");
  const [drafts, setDrafts] = useState(() =>
    current ? { ...DEFAULT_SERVERS, [current.network]: current } : DEFAULT_SERVERS,
  );
  const servers = drafts[network];
  const connecting = useAction(async () => onConnect(await connect(servers)));
  const url = (name: Exclude<keyof Servers, "network">) => ({
    inputMode: "url" as const,
    placeholder: "https://",
    value: servers[name],
    onChangeText: (text: string) =>
      setDrafts({ ...drafts, [network]: { ...servers, [name]: text } }),
  });

  return (
    <Screen
      title="Network and servers"
      onBack={connecting.isBusy ? undefined : onBack}
      footer={
        <>
          <Failure title="Not connected" error={connecting.error} />
          <Button
            title="Connect"
            look="primary"
            busy={connecting.isBusy}
            onPress={connecting.start}
          />
        </>
      }
    >
      <Segments label="Network" titles={NETWORK_NAMES} value={network} onChange={setNetwork} />
      <Label colour="muted">{ABOUT[network]}</Label>
      {network === "regtest" && <Field label="Demo chain URL" {...url("chain")} />}
      <Field
        label="Detector URL"
        hint="It finds your payments without learning which they are."
        {...url("detector")}
      />
      <Field
        label="Light-wallet server URL (optional)"
        hint="Another operator’s, in gRPC-web. With it, neither server alone can invent or hide a payment."
        {...url("lightwalletd")}
      />
      {network === "test" && (
        <Field
          label="Sapling parameters URL (optional)"
          hint="A folder with both parameter files, to pay Sapling addresses or spend Sapling funds. The wallet checks their hashes."
          {...url("saplingParameters")}
        />
      )}
    </Screen>
  );
}
