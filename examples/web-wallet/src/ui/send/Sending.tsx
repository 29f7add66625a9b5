import { Check, Circle, LoaderCircle } from "lucide-preact";
import type { SendStep } from "zcash-omr";
import { formatZec } from "../../format";
import { Card } from "../parts/display";

const STEPS: Record<SendStep, string> = {
  syncing: "Catching up with the chain",
  building: "Building and signing",
  proving: "Making the proof (about a minute)",
  saving: "Saving it on this device",
  broadcasting: "Handing it to the network",
};
const ORDER = Object.keys(STEPS) as SendStep[];

export function Sending(props: { amount: bigint; step: SendStep; cancel(): void }) {
  const reached = ORDER.indexOf(props.step);
  const canCancel = reached < ORDER.indexOf("saving");
  return (
    <Card title="Sending">
      <div class="headline">
        <p class="total">{formatZec(props.amount)} ZEC</p>
        <p class="hint">
          {canCancel ? "Keep this page open. Nothing has left it yet." : "It is on its way."}
        </p>
      </div>
      <ol class="steps" aria-live="polite">
        {ORDER.map((step, index) => (
          <li key={step} aria-current={index === reached ? "step" : undefined}>
            {index < reached && <Check class="gain" />}
            {index === reached && <LoaderCircle class="spin" />}
            {index > reached && <Circle />}
            {STEPS[step]}
          </li>
        ))}
      </ol>
      <button disabled={!canCancel} onClick={props.cancel}>
        Cancel
      </button>
    </Card>
  );
}
