import { useRef, useState } from "react";

/** Runs `task` for a button: one run at a time, with its failure kept until the next. */
export function useAction<Args extends unknown[]>(task: (...args: Args) => Promise<unknown>) {
  const [isBusy, setIsBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  // A second tap can land before the button is drawn as busy.
  const isRunning = useRef(false);

  async function run(args: Args) {
    if (isRunning.current) return;
    isRunning.current = true;
    setIsBusy(true);
    setError(undefined);
    try {
      await task(...args);
    } catch (thrown) {
      setError(thrown);
    } finally {
      isRunning.current = false;
      setIsBusy(false);
    }
  }

  return {
    isBusy,
    error,
    start: (...args: Args) => void run(args),
    clear: () => setError(undefined),
  };
}
