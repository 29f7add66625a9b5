import { setStringAsync } from "expo-clipboard";
import { useCallback, useState } from "react";
import { StyleSheet, useWindowDimensions, View } from "react-native";
import { removeClueKey, type Keys } from "react-native-zcash-omr";
import { AddressQr } from "react-native-zcash-omr/react";

import { abridge, explain } from "../format";
import { Button, Setting } from "../ui/controls";
import { Card, Label, Notice, Page } from "../ui/layout";
import { GUTTER, MAX_WIDTH } from "../ui/theme";
import { useAsync } from "../ui/use-async";

const FRAME = 4;
/** From the card's edge to the frame. It is small, since a dense code needs the width. */
const MARGIN = 9;
const own = StyleSheet.create({
  // White beyond the quiet zone, so that the round corners take nothing from it.
  frame: { alignSelf: "center", backgroundColor: "#fff", borderRadius: 12, padding: FRAME },
  card: { paddingHorizontal: 0 },
  inset: { paddingHorizontal: GUTTER, gap: 12 },
  address: { textAlign: "center" },
});

export function Receive({ keys }: { keys: Keys }) {
  const [clueKey, setClueKey] = useState(true);
  const [copy, setCopy] = useState<{ address: string; done: boolean }>();
  const { value: addresses, error } = useAsync(
    useCallback(async () => {
      const full = await keys.address();
      return { full, plain: await removeClueKey(full) };
    }, [keys]),
  );
  const room = Math.min(useWindowDimensions().width, MAX_WIDTH) - 2 * (GUTTER + MARGIN + FRAME);

  if (!addresses) {
    return (
      <Page>
        {error !== undefined && (
          <Notice tone="bad" title="No address">
            {explain(error)}
          </Notice>
        )}
      </Page>
    );
  }
  const address = clueKey ? addresses.full : addresses.plain;
  const copied = copy?.address === address ? copy.done : undefined;
  const copyAddress = async () =>
    setCopy({ address, done: await setStringAsync(address).catch(() => false) });

  return (
    <Page>
      <Card style={own.card}>
        <View style={own.frame}>
          <AddressQr value={address} size={room} />
        </View>
        <View style={own.inset}>
          <Label kind="mono" colour="muted" style={own.address}>
            {abridge(address, 16)}
          </Label>
          <Button
            title={copied ? "Copied" : copied === false ? "Could not copy" : "Copy address"}
            icon={copied ? "check" : "copy"}
            onPress={() => void copyAddress()}
          />
        </View>
      </Card>
      <Setting title="Include the clue key" value={clueKey} onChange={setClueKey}>
        <Label kind="small" colour={clueKey ? "muted" : "warn"}>
          {clueKey
            ? "Senders add a clue, so that the detector finds your payments without learning which they are."
            : "Payments to this address carry no clue. They still arrive, but no preview finds them ahead of the scan."}
        </Label>
      </Setting>
    </Page>
  );
}
