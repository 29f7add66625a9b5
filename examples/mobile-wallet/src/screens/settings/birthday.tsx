import { useState } from "react";

import { Button } from "../../ui/buttons";
import { Field } from "../../ui/inputs";
import { Failure, Label } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useAction } from "../../ui/use-action";
import { parseBirthday, type Birthday } from "../../wallet/birthday";
import type { Connection } from "../../wallet/servers";

interface BirthdayFormProps {
  connection: Connection;
  startAt: (birthday: Birthday) => Promise<void>;
  onBack: () => void;
}

export function BirthdayForm({ connection, startAt, onBack }: BirthdayFormProps) {
  const [born, setBorn] = useState("");
  const starting = useAction(async () => startAt(await parseBirthday(born, connection)));
  return (
    <Screen
      title="Change the birthday"
      onBack={starting.isBusy ? undefined : onBack}
      footer={
        <>
          <Failure title="The birthday was not changed" error={starting.error} />
          <Button title="Scan" look="primary" busy={starting.isBusy} onPress={starting.start} />
        </>
      }
    >
      <Label colour="muted">
        The wallet finds its history again from this birthday. Earlier payments are not found, so if
        the wallet is older than the detector, add a light-wallet server instead.
      </Label>
      <Field
        label="Birthday (optional)"
        placeholder="A height, or 2026-09-30"
        hint={`Without it, the scan starts at height ${connection.firstHeight}.`}
        value={born}
        onChangeText={setBorn}
      />
    </Screen>
  );
}
