/** From the first screen to a wallet in the secure store. */

import { useState } from "react";
import { newPhrase } from "react-native-zcash-omr";

import { createAccount } from "../../wallet/account";
import { updateProfile } from "../../wallet/profile";
import type { Connection, Servers } from "../../wallet/servers";
import { ServersForm } from "../settings/servers";
import { Backup } from "./backup";
import { Restore } from "./restore";
import { Welcome, type Intent } from "./welcome";

type Stage =
  | { at: "welcome" | "backup" }
  | { at: "servers"; intent: Intent }
  | { at: "restore"; connection: Connection };

export function Setup({ servers, onDone }: { servers?: Servers; onDone: () => void }) {
  const [stage, setStage] = useState<Stage>({ at: "welcome" });
  const [chosen, setChosen] = useState(servers);

  async function goOn(intent: Intent, connection: Connection) {
    setChosen(connection);
    if (intent === "restore") return setStage({ at: "restore", connection });
    const secret = { kind: "phrase", text: await newPhrase() } as const;
    await createAccount(secret, { birthday: { time: Date.now() } });
    setStage({ at: "backup" });
  }

  switch (stage.at) {
    case "welcome":
      return <Welcome onChoose={(intent) => setStage({ at: "servers", intent })} />;
    case "servers":
      return (
        <ServersForm
          current={chosen}
          onConnect={(connection) => goOn(stage.intent, connection)}
          onBack={() => setStage({ at: "welcome" })}
        />
      );
    case "restore":
      return (
        <Restore
          connection={stage.connection}
          onRestored={onDone}
          onBack={() => setStage({ at: "servers", intent: "restore" })}
        />
      );
    case "backup":
      return (
        <Backup
          birthday={new Date()}
          onVerified={() => updateProfile({ isBackedUp: true }).then(onDone)}
          onSkip={onDone}
        />
      );
  }
}
