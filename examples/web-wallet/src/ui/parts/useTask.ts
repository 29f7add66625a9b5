import { useSignal, type Signal } from "@preact/signals";
import { explain } from "../../format";

export interface Task {
  isBusy: Signal<boolean>;
  /** Why the last run failed, as a sentence. */
  error: Signal<string | undefined>;
  /** Does nothing while an earlier run is under way, so a second tap is harmless. */
  run(work: () => Promise<unknown>): void;
}

/** Something that a button starts. */
export function useTask(): Task {
  const isBusy = useSignal(false);
  const error = useSignal<string | undefined>(undefined);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isBusy.value) return;
    isBusy.value = true;
    error.value = undefined;
    try {
      await work();
    } catch (thrown) {
      error.value = explain(thrown);
    } finally {
      isBusy.value = false;
    }
  }
  return { isBusy, error, run: (work) => void run(work) };
}
