import { View } from "react-native";

import { SECRET_NOTE } from "../../platform/stores";
import { Button } from "../../ui/buttons";
import { Logo } from "../../ui/icon";
import { Label, styles } from "../../ui/layout";
import { Middle, Screen } from "../../ui/screen";

export type Intent = "create" | "restore";

export function Welcome({ onChoose }: { onChoose: (intent: Intent) => void }) {
  return (
    <Screen
      footer={
        <>
          <Button title="Create a wallet" look="primary" onPress={() => onChoose("create")} />
          <Button title="Restore a wallet" onPress={() => onChoose("restore")} />
          <Label kind="small" style={styles.centred}>
            {SECRET_NOTE}
          </Label>
        </>
      }
    >
      <Middle>
        <Logo size={88} />
        <View style={[styles.hero, { maxWidth: 320 }]}>
          <Label kind="figure" role="heading">
            OMR Wallet
          </Label>
          <Label colour="muted" style={styles.centred}>
            Shielded Zcash, with a server that finds your payments and never learns which they are.
          </Label>
        </View>
      </Middle>
    </Screen>
  );
}
