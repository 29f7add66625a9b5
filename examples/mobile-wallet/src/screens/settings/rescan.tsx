import { useState } from "react";

import { Button } from "../../ui/buttons";
import { Field } from "../../ui/inputs";
import { Failure, Label } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useAction } from "../../ui/use-action";
import { parseHeight } from "../../wallet/birthday";
import type { Connection } from "../../wallet/servers";

interface RescanProps {
  connection: Connection;
  birthday: number | null;
  rescan: (height: number) => Promise<void>;
  onBack: () => void;
}

export function Rescan({ connection, birthday, rescan, onBack }: RescanProps) {
  const [height, setHeight] = useState(String(birthday ?? connection.firstHeight));
  const starting = useAction(async () => rescan(await parseHeight(height, connection)));
  return (
    <Screen
      title="Scan again"
      onBack={onBack}
      footer={
        <>
          <Failure title="The scan did not start" error={starting.error} />
          <Button title="Scan" look="primary" busy={starting.isBusy} onPress={starting.start} />
        </>
      }
    >
      <Label colour="muted">
        The wallet has not looked at blocks before its birthday. If it was paid earlier, start from
        a lower height. Your memos are kept.
      </Label>
      <Field
        label="From height"
        inputMode="numeric"
        hint={`The detector starts at height ${connection.firstHeight}.`}
        value={height}
        onChangeText={setHeight}
      />
    </Screen>
  );
}
