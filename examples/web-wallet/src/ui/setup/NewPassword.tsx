import { useSignal } from "@preact/signals";
import { protect } from "../../wallet/lifecycle";
import type { Draft } from "../../wallet/profile";
import { MIN_PASSWORD_LENGTH } from "../../wallet/secret";
import { Doorway } from "../parts/display";
import { Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";

interface NewPasswordProps {
  draft: Draft;
  title: string;
  lead: string;
  onBack?: () => void;
}

export function NewPassword({ draft, title, lead, onBack }: NewPasswordProps) {
  const [password, again] = [useSignal(""), useSignal("")];
  const rule = `At least ${String(MIN_PASSWORD_LENGTH)} characters.`;

  async function save(): Promise<void> {
    if (password.value.length < MIN_PASSWORD_LENGTH) throw new Error("That password is too short.");
    if (password.value !== again.value) throw new Error("The two passwords differ.");
    await protect(draft, password.value);
  }

  return (
    <Doorway title={title} lead={lead}>
      <Form task={useTask()} action="Open the wallet" onSubmit={save} onBack={onBack}>
        <Field label="Password" kind="newPassword" value={password} hint={rule} />
        <Field label="Password again" kind="newPassword" value={again} />
      </Form>
    </Doorway>
  );
}
