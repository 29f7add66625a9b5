import { useState } from "react";

import { Button } from "../../ui/buttons";
import { Field } from "../../ui/inputs";
import { Failure } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useAction } from "../../ui/use-action";
import { createAccount } from "../../wallet/account";
import { parseBirthday } from "../../wallet/birthday";
import { parseSecret } from "../../wallet/secret";
import type { Connection } from "../../wallet/servers";

interface RestoreProps {
  connection: Connection;
  onRestored: () => void;
  onBack: () => void;
}

export function Restore({ connection, onRestored, onBack }: RestoreProps) {
  const [phrase, setPhrase] = useState("");
  const [born, setBorn] = useState("");
  const restoring = useAction(async () => {
    const secret = await parseSecret(phrase);
    const birthday = await parseBirthday(born, connection);
    await createAccount(secret, { birthday, isBackedUp: true });
    onRestored();
  });
  return (
    <Screen
      title="Restore a wallet"
      onBack={restoring.isBusy ? undefined : onBack}
      footer={
        <>
          <Failure title="Not restored" error={restoring.error} />
          <Button
            title="Restore"
            look="primary"
            disabled={!phrase.trim()}
            busy={restoring.isBusy}
            onPress={restoring.start}
          />
        </>
      }
    >
      <Field
        label="Recovery phrase"
        multiline
        hint="Its 24 words in order, with spaces between them. A seed of 64 hex digits works too."
        value={phrase}
        onChangeText={setPhrase}
      />
      <Field
        label="Birthday (optional)"
        placeholder="A height, or 2026-09-30"
        hint={`When the wallet was made. Earlier payments are not found, so if in doubt go back further. Without it, the scan starts at height ${connection.firstHeight}.`}
        value={born}
        onChangeText={setBorn}
      />
    </Screen>
  );
}
