import { useState } from "react";

import { explain } from "../format";
import { SEED_NOTE } from "../platform/stores";
import { Button, Field } from "../ui/controls";
import { Card, Label, Notice, Page } from "../ui/layout";
import { connect, type Connection, type Servers } from "../wallet/account";

export function ServersForm(props: { initial: Servers; onConnect: (to: Connection) => void }) {
  const [servers, setServers] = useState(props.initial);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string>();

  async function submit() {
    if (busy) return;
    setBusy(true);
    setFailure(undefined);
    try {
      props.onConnect(await connect(servers));
    } catch (error) {
      setFailure(explain(error));
    } finally {
      setBusy(false);
    }
  }

  return (
    <Page>
      <Card>
        <Label kind="title">Connect to the demo</Label>
        <Label colour="muted">
          The detector finds your payments without learning which they are. The demo chain’s coins
          are worth nothing.
        </Label>
        <Field
          label="Demo chain"
          inputMode="url"
          value={servers.chain}
          onChangeText={(chain) => setServers({ ...servers, chain })}
        />
        <Field
          label="Detector"
          inputMode="url"
          value={servers.detector}
          onChangeText={(detector) => setServers({ ...servers, detector })}
        />
        <Field
          label="Light-wallet server (optional)"
          inputMode="url"
          value={servers.lightwalletd ?? ""}
          onChangeText={(lightwalletd) => setServers({ ...servers, lightwalletd })}
        />
        <Label kind="small">
          A second operator, which must speak gRPC-web. With one, neither server alone can invent or
          hide a payment.
        </Label>
        {failure && (
          <Notice tone="bad" title="Not connected">
            {failure}
          </Notice>
        )}
        <Button title={busy ? "Connecting…" : "Connect"} primary onPress={() => void submit()} />
      </Card>
      <Label kind="small">
        Connect again after restarting the demo chain: each run has its own history. {SEED_NOTE}
      </Label>
    </Page>
  );
}
