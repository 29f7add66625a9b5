/** Creating or restoring a wallet. Nothing is stored until the last step. */

import { useState } from "preact/hooks";
import { newPhrase } from "zcash-omr";
import { newDraft, type Draft } from "../../wallet/profile";
import {
  NETWORK_NAMES,
  usualServers,
  type CheckedServers,
  type Network,
} from "../../wallet/servers";
import { Doorway } from "../parts/display";
import { Choice } from "../parts/forms";
import { ServersForm } from "../settings/ServersForm";
import { NewPassword } from "./NewPassword";
import { CheckPhrase, ShowPhrase } from "./Phrase";
import { Restore } from "./Restore";

type Step =
  | { kind: "welcome" }
  | { kind: "servers"; isNew: boolean }
  | { kind: "restore"; checked: CheckedServers }
  | { kind: "show" | "check" | "password"; draft: Draft };

export function Setup() {
  const [steps, setSteps] = useState<Step[]>([]);
  const [network, setNetwork] = useState<Network>("regtest");
  const [chosen, setChosen] = useState<CheckedServers>();
  const step = steps.at(-1) ?? { kind: "welcome" };
  const next = (following: Step) => setSteps([...steps, following]);
  const back = () => setSteps(steps.slice(0, -1));

  async function afterServers(checked: CheckedServers, isNew: boolean): Promise<void> {
    setChosen(checked);
    if (!isNew) return next({ kind: "restore", checked });
    const { network, servers } = checked;
    const draft = newDraft({ secret: await newPhrase(), network, servers, birthday: new Date() });
    next({ kind: "show", draft });
  }

  switch (step.kind) {
    case "welcome":
      return (
        <Doorway
          title="Oblivious wallet"
          lead="A Zcash wallet whose server finds your payments without learning which they are."
        >
          <button class="primary" onClick={() => next({ kind: "servers", isNew: true })}>
            Create a wallet
          </button>
          <button onClick={() => next({ kind: "servers", isNew: false })}>Restore a wallet</button>
          <p class="hint centred">For test coins only. Never enter a phrase that holds real ZEC.</p>
        </Doorway>
      );
    case "servers":
      return (
        <Doorway title="Choose a network" lead="You can change its servers later.">
          <Choice label="Network" options={NETWORK_NAMES} value={network} onChange={setNetwork} />
          <ServersForm
            key={network}
            network={network}
            initial={(chosen?.network === network && chosen.servers) || usualServers(network)}
            action="Continue"
            onChecked={(checked) => afterServers(checked, step.isNew)}
            onBack={back}
          />
        </Doorway>
      );
    case "restore":
      return (
        <Restore
          checked={step.checked}
          onDone={(draft) => next({ kind: "password", draft })}
          onBack={back}
        />
      );
    case "show":
      return (
        <ShowPhrase
          phrase={step.draft.secret}
          onDone={() => next({ ...step, kind: "check" })}
          onBack={back}
        />
      );
    case "check":
      return (
        <CheckPhrase
          phrase={step.draft.secret}
          onDone={() => next({ ...step, kind: "password" })}
          onBack={back}
        />
      );
    case "password":
      return (
        <NewPassword
          draft={step.draft}
          title="Choose a password"
          lead="It encrypts your wallet in this browser. You need it to unlock and to send."
          onBack={back}
        />
      );
  }
}
