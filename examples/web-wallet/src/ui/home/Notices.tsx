/** What the user should know or decide, on whichever tab. */

import { useSignal } from "@preact/signals";
import { OmrError, type ErrorCode } from "zcash-omr";
import { explain } from "../../format";
import type { Session } from "../../wallet/session";
import { Notice } from "../parts/display";
import { Problem, TaskButton } from "../parts/forms";
import { useTask } from "../parts/useTask";
import { RebuildDialog, ServersDialog } from "../settings/dialogs";

const UNAVAILABLE: Partial<Record<ErrorCode, string>> = {
  detector_unavailable: "The detector is not answering, so new payments will not show.",
  lightwalletd_unavailable: "The light-wallet server is not answering, so the scan has stopped.",
};
/** No later sync mends these. */
const NEEDS_REBUILD: ErrorCode[] = [
  "different_chain",
  "birthday_too_early",
  "birthday_too_late",
  "invalid_state",
  "storage_failed",
];

export function Notices({ session }: { session: Session }) {
  const dialog = useSignal<"servers" | "rebuild" | undefined>(undefined);
  const [recovery, dismissal] = [useTask(), useTask()];
  const profile = session.profile.value;
  const failure = session.failure.value;
  const code = failure instanceof OmrError ? failure.code : "internal";
  const close = () => (dialog.value = undefined);

  return (
    <>
      {failure !== undefined && (
        <Notice tone="bad">
          <p>{UNAVAILABLE[code] ?? explain(failure)} The wallet keeps trying.</p>
          <button onClick={() => (dialog.value = "servers")}>Check the servers</button>
          {NEEDS_REBUILD.includes(code) && (
            <button onClick={() => (dialog.value = "rebuild")}>Rebuild the history</button>
          )}
        </Notice>
      )}
      {session.wasInterrupted.value && (
        <Notice tone="warn">
          <p>
            The page closed during a payment. If it is under Activity, it is on its way and needs
            nothing from you. If it is not, nothing was sent.
          </p>
          <TaskButton task={dismissal} work={() => session.forgetInterruption()} label="Dismiss" />
        </Notice>
      )}
      {session.wasReorganised.value && (
        <Notice tone="plain">
          <p>The chain was reorganised. Your balance and activity follow the new blocks.</p>
          <button onClick={() => (session.wasReorganised.value = false)}>Dismiss</button>
        </Notice>
      )}
      {session.ledger.value.gaps.length > 0 && !session.progress.value?.preview.total && (
        <Notice tone="warn">
          <p>
            Some memos are unknown, though their payments are counted. If you download them, the
            detector will see which blocks you care about.
          </p>
          <TaskButton
            task={recovery}
            work={() => session.recoverMemos()}
            label="Download the memos"
          />
        </Notice>
      )}
      <Problem text={recovery.error.value ?? dismissal.error.value} />
      {dialog.value === "servers" && <ServersDialog profile={profile} onClose={close} />}
      {dialog.value === "rebuild" && <RebuildDialog profile={profile} onClose={close} />}
    </>
  );
}
