import { useState } from "react";

import { Button } from "../../ui/buttons";
import { Field } from "../../ui/inputs";
import { Failure, Notice } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useAction } from "../../ui/use-action";

export function Erase({ erase, onBack }: { erase: () => Promise<void>; onBack: () => void }) {
  const [typed, setTyped] = useState("");
  const erasing = useAction(erase);
  return (
    <Screen
      title="Erase this wallet"
      onBack={onBack}
      footer={
        <>
          <Failure title="The wallet was not erased" error={erasing.error} />
          <Button
            title="Erase"
            look="danger"
            disabled={typed.trim().toLowerCase() !== "erase"}
            busy={erasing.isBusy}
            onPress={erasing.start}
          />
        </>
      }
    >
      <Notice tone="warn" title="Without a backup, the funds are lost for good">
        This removes the wallet’s keys and its history from this device, on every network.
      </Notice>
      <Field label="Type “erase” to go on" value={typed} onChangeText={setTyped} />
    </Screen>
  );
}
