import { ActivityIndicator, Platform, StyleSheet, View } from "react-native";
import type { SendStep } from "react-native-zcash-omr";

import { formatZec } from "../../format";
import { Button } from "../../ui/buttons";
import { Icon } from "../../ui/icon";
import { Label, List, styles } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useColours } from "../../ui/theme";

const TITLES: Record<SendStep, string> = {
  syncing: "Checking your funds",
  building: "Building and signing",
  proving: "Making the proof",
  saving: "Saving it on this device",
  broadcasting: "Sending it to the network",
};
const STEPS = Object.keys(TITLES) as SendStep[];

const PROOF_TIME = Platform.OS === "web" ? "about a minute in a browser" : "a little while";

const own = StyleSheet.create({
  step: { paddingVertical: 14 },
  mark: { width: 20, height: 20, alignItems: "center", justifyContent: "center" },
  ring: { width: 14, height: 14, borderRadius: 7, borderWidth: 2 },
});

interface SendingProps {
  amount: bigint;
  step: SendStep | null;
  onCancel: () => void;
}

export function Sending({ amount, step, onCancel }: SendingProps) {
  const { warn, line } = useColours();
  const current = STEPS.indexOf(step ?? "syncing");
  // Once it is saved, the wallet sends it whatever happens to the app.
  const canCancel = current < STEPS.indexOf("saving");
  return (
    <Screen
      title="Sending"
      footer={<Button title="Cancel" guarded disabled={!canCancel} onPress={onCancel} />}
    >
      <View style={styles.hero}>
        <Label kind="figure">{formatZec(amount)}</Label>
      </View>
      <List>
        {STEPS.map((each, index) => (
          <View key={each} style={[styles.row, own.step]}>
            <View style={own.mark}>
              {index < current && <Icon name="check" colour="good" />}
              {index === current && <ActivityIndicator color={warn} />}
              {index > current && <View style={[own.ring, { borderColor: line }]} />}
            </View>
            {index === current ? (
              <Label kind="strong" testID="step" aria-live="polite">
                {TITLES[each]}
              </Label>
            ) : (
              <Label colour="muted">{TITLES[each]}</Label>
            )}
          </View>
        ))}
      </List>
      <Label kind="small" style={styles.centred}>
        {canCancel
          ? `The proof takes ${PROOF_TIME}. If you cancel or close the app before it is done, nothing is paid.`
          : "It can no longer be cancelled. If the app closes now, it will be in your history."}
      </Label>
    </Screen>
  );
}
