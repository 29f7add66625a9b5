/** The settings' dialogs. They need no open wallet, so they also serve one that will not open. */

import { useSignal } from "@preact/signals";
import { formatBirthday } from "../../format";
import { changeServers, rebuild, removeWallet } from "../../wallet/lifecycle";
import type { Profile } from "../../wallet/profile";
import { isRawSeed, unseal, type Secret } from "../../wallet/secret";
import { NETWORK_NAMES } from "../../wallet/servers";
import { serversOf } from "../../wallet/session";
import { Dialog, Fact, Notice } from "../parts/display";
import { Checkbox, Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";
import { Words } from "../setup/Phrase";
import { ServersForm } from "./ServersForm";
import { useBirthday } from "./useBirthday";

interface Props {
  profile: Profile;
  onClose(): void;
}

export function BackupDialog({ profile, onClose }: Props) {
  const password = useSignal("");
  const secret = useSignal<Secret | undefined>(undefined);
  const task = useTask();

  async function show(): Promise<void> {
    secret.value = await unseal(profile.sealed, password.value);
    password.value = "";
  }

  return (
    <Dialog title="Back up" onClose={onClose}>
      {secret.value === undefined ? (
        <Form task={task} action="Show" onSubmit={show}>
          <Field label="Password" kind="password" value={password} />
        </Form>
      ) : (
        <>
          {isRawSeed(secret.value) ? (
            <>
              <p class="hint">This wallet has a seed in place of a phrase. Restore takes either.</p>
              <code class="seed">{secret.value}</code>
            </>
          ) : (
            <Words phrase={secret.value} />
          )}
          <dl class="facts ruled">
            <Fact name="Network">{NETWORK_NAMES[profile.network]}</Fact>
            <Fact name="Birthday">{formatBirthday(profile.birthday)}</Fact>
          </dl>
          <Notice tone="warn">Anyone who sees this can spend your funds.</Notice>
        </>
      )}
    </Dialog>
  );
}

export function ServersDialog({ profile, onClose }: Props) {
  return (
    <Dialog title={`${NETWORK_NAMES[profile.network]} servers`} onClose={onClose}>
      <ServersForm
        network={profile.network}
        initial={serversOf(profile)}
        action="Save"
        onChecked={({ servers }) => changeServers(servers).then(onClose)}
      />
    </Dialog>
  );
}

export function RebuildDialog({ profile, onClose }: Props) {
  const birthday = useBirthday(profile.birthday);
  return (
    <Dialog title="Rebuild the history" onClose={onClose}>
      <Form
        task={useTask()}
        action="Rebuild"
        onSubmit={async () => rebuild(birthday.read()).then(onClose)}
      >
        <p class="hint">
          The wallet keeps its keys, and finds its payments on the chain again. A payment of yours
          that is still pending may yet be mined, so wait for it before you pay again.
        </p>
        {birthday.fields}
      </Form>
    </Dialog>
  );
}

export function RemoveDialog({ onClose }: Pick<Props, "onClose">) {
  const hasBackup = useSignal(false);

  async function remove(): Promise<void> {
    if (!hasBackup.value) throw new Error("Confirm that you have your recovery phrase.");
    await removeWallet();
  }

  return (
    <Dialog title="Remove the wallet" onClose={onClose}>
      <Form task={useTask()} action="Remove" onSubmit={remove} isDangerous>
        <p class="hint">
          This erases the wallet from this browser. Only its recovery phrase can bring back its
          funds.
        </p>
        <Checkbox value={hasBackup}>I have my recovery phrase</Checkbox>
      </Form>
    </Dialog>
  );
}
