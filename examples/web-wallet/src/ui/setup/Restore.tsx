import { useSignal } from "@preact/signals";
import { newDraft, type Draft } from "../../wallet/profile";
import { withSeed } from "../../wallet/secret";
import type { CheckedServers } from "../../wallet/servers";
import { Doorway } from "../parts/display";
import { Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";
import { useBirthday } from "../settings/useBirthday";

interface RestoreProps {
  checked: CheckedServers;
  onDone(draft: Draft): void;
  onBack(): void;
}

export function Restore({ checked, onDone, onBack }: RestoreProps) {
  const phrase = useSignal("");
  const birthday = useBirthday(undefined, checked);

  async function restore(): Promise<void> {
    const secret = phrase.value.trim().toLowerCase().split(/\s+/).join(" ");
    // This checks the words and their checksum.
    await withSeed(secret, () => Promise.resolve());
    const { network, servers } = checked;
    onDone(newDraft({ secret, network, servers, birthday: birthday.read() }));
  }

  return (
    <Doorway title="Restore a wallet" lead="Its balance and history come back from the chain.">
      <Form task={useTask()} action="Continue" onSubmit={restore} onBack={onBack}>
        <Field
          label="Recovery phrase"
          kind="phrase"
          value={phrase}
          hint="The words in order, with spaces between them. A seed in hex works too."
        />
        {birthday.fields}
      </Form>
    </Doorway>
  );
}
