/** The ways out when what the browser has stored will not open. */

import { useSignal } from "@preact/signals";
import { OmrError } from "zcash-omr";
import { explain } from "../../format";
import { retry } from "../../wallet/lifecycle";
import type { Profile } from "../../wallet/profile";
import { Doorway, Notice } from "../parts/display";
import { TaskButton } from "../parts/forms";
import { useTask } from "../parts/useTask";
import { BackupDialog, RebuildDialog, RemoveDialog, ServersDialog } from "../settings/dialogs";

export function Unopened({ profile, error }: { profile: Profile; error: unknown }) {
  const dialog = useSignal<"rebuild" | "servers" | "backup" | undefined>(undefined);
  const task = useTask();
  const close = () => (dialog.value = undefined);
  const isDamaged = error instanceof OmrError && error.code === "invalid_state";
  return (
    <Doorway
      title={isDamaged ? "The saved history is damaged" : "The wallet did not open"}
      lead="Your keys and funds are safe. The history can be found on the chain again."
    >
      <Notice tone="bad">{explain(error)}</Notice>
      <button class={isDamaged ? "primary" : undefined} onClick={() => (dialog.value = "rebuild")}>
        Rebuild the history
      </button>
      <TaskButton task={task} work={retry} label="Try again" />
      {!isDamaged && <button onClick={() => (dialog.value = "servers")}>Check the servers</button>}
      <button onClick={() => (dialog.value = "backup")}>Back up the wallet</button>
      {dialog.value === "rebuild" && <RebuildDialog profile={profile} onClose={close} />}
      {dialog.value === "servers" && <ServersDialog profile={profile} onClose={close} />}
      {dialog.value === "backup" && <BackupDialog profile={profile} onClose={close} />}
    </Doorway>
  );
}

export function Unreadable() {
  const isRemoving = useSignal(false);
  return (
    <Doorway
      title="The saved wallet is damaged"
      lead="This browser's copy cannot be read. Your recovery phrase brings back the wallet and its funds."
    >
      <button class="primary" onClick={() => (isRemoving.value = true)}>
        Start again from your phrase
      </button>
      {isRemoving.value && <RemoveDialog onClose={() => (isRemoving.value = false)} />}
    </Doorway>
  );
}
