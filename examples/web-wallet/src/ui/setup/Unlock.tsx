import { useSignal } from "@preact/signals";
import { unlock } from "../../wallet/lifecycle";
import type { Profile } from "../../wallet/profile";
import { Doorway } from "../parts/display";
import { Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";
import { RemoveDialog } from "../settings/dialogs";

export function Unlock({ profile }: { profile: Profile }) {
  const password = useSignal("");
  const hasForgotten = useSignal(false);
  return (
    <Doorway title="Welcome back" lead="Enter your password to unlock the wallet.">
      <Form task={useTask()} action="Unlock" onSubmit={() => unlock(profile, password.value)}>
        <Field label="Password" kind="password" value={password} />
      </Form>
      <button class="link" onClick={() => (hasForgotten.value = true)}>
        Forgot it? Start again from your phrase
      </button>
      {hasForgotten.value && <RemoveDialog onClose={() => (hasForgotten.value = false)} />}
    </Doorway>
  );
}
