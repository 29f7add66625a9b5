import type { Keys } from "react-native-zcash-omr";

import { SECRET_NOTE } from "../../platform/stores";
import { Link } from "../../ui/buttons";
import { Label, List, styles } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import type { Profile } from "../../wallet/profile";
import { NETWORK_NAMES, type Connection } from "../../wallet/servers";
import { Faucet } from "../faucet";
import type { Go } from "../routes";

interface SettingsProps {
  keys: Keys;
  connection: Connection;
  profile: Profile;
  go: Go;
  onBack: () => void;
}

export function Settings({ keys, connection, profile, go, onBack }: SettingsProps) {
  return (
    <Screen title="Settings" onBack={onBack}>
      <List>
        <Link
          icon="key"
          tone={profile.isBackedUp ? "good" : "warn"}
          title="Back up"
          detail={profile.isBackedUp ? "Done. See your backup again" : "Not backed up yet"}
          onPress={() => go({ to: "backup" })}
        />
        <Link
          icon="servers"
          title="Network and servers"
          detail={`${NETWORK_NAMES[connection.network]} · ${connection.detector}`}
          onPress={() => go({ to: "servers" })}
        />
        <Link
          icon="refresh"
          title="Scan again"
          detail="If older payments are missing"
          onPress={() => go({ to: "rescan" })}
        />
        <Link
          icon="trash"
          tone="bad"
          title="Erase this wallet"
          detail="To create or restore another"
          onPress={() => go({ to: "erase" })}
        />
      </List>
      <Faucet keys={keys} connection={connection} />
      <Label kind="small" style={styles.centred}>
        {SECRET_NOTE}
      </Label>
    </Screen>
  );
}
