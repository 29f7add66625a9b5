import { useState } from "react";
import type { Keys } from "react-native-zcash-omr";

import { formatZec } from "../format";
import { Button } from "../ui/buttons";
import { Failure, Label, styles } from "../ui/layout";
import { useAction } from "../ui/use-action";
import { askFaucet, FAUCET_ZATOSHIS } from "../wallet/demo-chain";
import type { Connection } from "../wallet/servers";

/** Only the demo chain has one. */
export function Faucet({ keys, connection: { chain } }: { keys: Keys; connection: Connection }) {
  const [given, setGiven] = useState(0n);
  const asking = useAction(async () => {
    await askFaucet(chain, await keys.defaultAddress());
    setGiven(given + FAUCET_ZATOSHIS);
  });
  if (!chain) return null;
  return (
    <>
      <Button
        title={`Get ${formatZec(FAUCET_ZATOSHIS)} from the faucet`}
        icon="drop"
        busy={asking.isBusy}
        onPress={asking.start}
      />
      {given > 0n && (
        <Label kind="small" colour="good" aria-live="polite" style={styles.centred}>
          The faucet has sent {formatZec(given)}.
        </Label>
      )}
      <Failure title="The faucet did not answer" error={asking.error} />
    </>
  );
}
