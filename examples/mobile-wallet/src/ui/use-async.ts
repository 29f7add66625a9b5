import { useEffect, useState } from "react";

export interface Outcome<T> {
  value?: T;
  error?: unknown;
}

/** The outcome of a memoised `task`: empty while it runs, and never that of an earlier task. */
export function useAsync<T>(task: () => Promise<T>): Outcome<T> {
  const [last, setLast] = useState<Outcome<T> & { task?: typeof task }>({});
  useEffect(() => {
    let current = true;
    task().then(
      (value) => current && setLast({ task, value }),
      (error: unknown) => current && setLast({ task, error }),
    );
    return () => {
      current = false;
    };
  }, [task]);
  return last.task === task ? last : {};
}
