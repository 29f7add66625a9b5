/** Why the wallet is not syncing, and the way out. */

import type { ErrorCode } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { explain } from "../../format";
import { Button } from "../../ui/buttons";
import { Notice } from "../../ui/layout";
import { useAction } from "../../ui/use-action";
import type { Connection } from "../../wallet/servers";
import type { Go } from "../routes";

const SILENT: Partial<Record<ErrorCode, string>> = {
  detector_unavailable: "The detector is not answering",
  lightwalletd_unavailable: "The light-wallet server is not answering",
};

interface TroubleProps {
  wallet: WalletHandle;
  connection: Connection;
  go: Go;
  rebuild: () => Promise<void>;
}

export function Trouble({ wallet, connection, go, rebuild }: TroubleProps) {
  const { error, balance, birthday } = wallet;
  const rebuilding = useAction(rebuild);
  if (rebuilding.error !== undefined) {
    const again = <Button title="Try again" fill onPress={rebuilding.start} />;
    return (
      <Notice tone="bad" title="The history was not rebuilt" actions={again}>
        {explain(rebuilding.error)}
      </Notice>
    );
  }
  if (!error) return null;

  const servers = <Button title="Servers" fill onPress={() => go({ to: "servers" })} />;
  const silent = SILENT[error.code];
  if (silent) {
    const retry = <Button title="Try now" fill onPress={wallet.sync} />;
    return (
      <Notice
        tone="bad"
        title={silent}
        actions={
          <>
            {retry}
            {servers}
          </>
        }
      >
        New payments will show when it is back. The wallet keeps trying.
      </Notice>
    );
  }
  if (error.code === "storage_in_use") {
    return (
      <Notice tone="warn" title="This wallet is open in another tab">
        Close that one to see its payments here.
      </Notice>
    );
  }
  // A wallet that is open has a balance. Its storage can then fail only to save, which is no damage.
  if (error.code === "invalid_state" || (error.code === "storage_failed" && !balance)) {
    const button = (
      <Button
        title="Rebuild the history"
        fill
        busy={rebuilding.isBusy}
        onPress={rebuilding.start}
      />
    );
    return (
      <Notice tone="bad" title="The saved history cannot be read" actions={button}>
        Your keys and funds are safe, and the wallet can find its history on the chain again. A
        payment that you have just sent may not show until it is mined, so do not repeat it.
      </Notice>
    );
  }
  // A wallet that has a history needs other servers: a later birthday would hide its payments.
  const isTooEarly = error.code === "birthday_too_early" && wallet.detectedThrough === null;
  if (isTooEarly || error.code === "birthday_too_late") {
    const actions = (
      <>
        {servers}
        <Button title="Birthday" fill onPress={() => go({ to: "birthday" })} />
      </>
    );
    return (
      <Notice tone="bad" title="The servers cannot scan from this birthday" actions={actions}>
        {explain(error)}
      </Notice>
    );
  }
  if (error.code === "different_chain") {
    const forget = () => wallet.rescan(birthday ?? connection.firstHeight);
    const actions = (
      <>
        {servers}
        <Button title="Scan this one" fill onPress={forget} />
      </>
    );
    return (
      <Notice tone="bad" title="The servers are on another chain" actions={actions}>
        Nothing has been forgotten. If their chain is the right one, scan it in place of the old.
      </Notice>
    );
  }
  return (
    <Notice tone="bad" title="The wallet cannot sync" actions={servers}>
      {explain(error)}
    </Notice>
  );
}
