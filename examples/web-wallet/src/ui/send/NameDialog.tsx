import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Session } from "../../wallet/session";
import { Dialog } from "../parts/display";
import { Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";

interface NameDialogProps {
  session: Session;
  onFound(address: string, name: string): void;
  onClose(): void;
}

export function NameDialog({ session, onFound, onClose }: NameDialogProps) {
  const name = useSignal("");
  const task = useTask();
  // A late answer must not replace an address that was typed since.
  const isOpen = useRef(true);
  useEffect(() => () => void (isOpen.current = false), []);

  async function lookUp(): Promise<void> {
    const asked = name.value.trim();
    const address = await session.lookUp(asked);
    if (!address) throw new Error("The directory has no such name.");
    if (isOpen.current) onFound(address, asked);
  }

  return (
    <Dialog title="Find a name" onClose={onClose}>
      <Form task={task} action="Look up" onSubmit={lookUp}>
        <Field
          label="Name in the detector's directory"
          value={name}
          hint="The detector does not see the name, but you trust it for the address."
        />
      </Form>
    </Dialog>
  );
}
