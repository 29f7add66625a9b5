/** How the wallet's syncs are going. */

import type { ProgressPart } from "zcash-omr";
import { formatCount } from "../../format";
import type { Session } from "../../wallet/session";
import { isWaiting } from "../../wallet/traffic";
import type { Tone } from "../parts/display";

function statusOf({ failure, hasSynced, progress }: Session): [Tone, string] {
  if (failure.value) return ["bad", "Not syncing"];
  if (isWaiting.value) return ["warn", "Waiting for a server"];
  const hasWork = progress.value?.preview.total || progress.value?.scan.total;
  return hasWork || !hasSynced.value ? ["warn", "Syncing"] : ["good", "Up to date"];
}

export function StatusPill({ session }: { session: Session }) {
  const [tone, text] = statusOf(session);
  return <span class={`pill status ${tone}`}>{text}</span>;
}

export function SyncCard({ session }: { session: Session }) {
  const { detectedThrough, scannedThrough } = session.ledger.value;
  const progress = session.progress.value;
  return (
    <section class="card sync" aria-label="Sync">
      <Pass
        name="Preview"
        finds="Payments with clues"
        height={detectedThrough}
        part={progress?.preview}
      />
      <Pass name="Scan" finds="Every payment" height={scannedThrough} part={progress?.scan} />
    </section>
  );
}

interface PassProps {
  name: string;
  finds: string;
  height: number | null;
  part: ProgressPart | undefined;
}

function Pass({ name, finds, height, part }: PassProps) {
  const done = part?.total ? part.done / part.total : Number(height !== null);
  return (
    <div role="group" aria-label={name}>
      <p>
        <strong>{name}</strong>
        <span>{height === null ? "No block yet" : `Block ${formatCount(height)}`}</span>
      </p>
      <progress aria-label={name} value={done} />
      <p class="hint">{finds}</p>
    </div>
  );
}
