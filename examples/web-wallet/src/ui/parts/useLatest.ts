import { useEffect, useState } from "preact/hooks";
import { explain } from "../../format";

export interface Latest<T> {
  value?: T;
  error?: string;
}

/** What `compute` gives for these inputs. A result for earlier inputs is never given, even briefly. */
export function useLatest<T>(compute: () => Promise<T>, inputs: unknown[]): Latest<T> {
  const [result, setResult] = useState<Latest<T> & { inputs?: unknown[] }>({});
  useEffect(() => {
    let isCurrent = true;
    compute().then(
      (value) => isCurrent && setResult({ value, inputs }),
      (error: unknown) => isCurrent && setResult({ error: explain(error), inputs }),
    );
    return () => void (isCurrent = false);
  }, inputs);
  return inputs.every((input, i) => Object.is(input, result.inputs?.[i])) ? result : {};
}
