/** Waiting, in ways that a signal cuts short. */

import { OmrError } from "./errors.js";

export function aborted(signal: AbortSignal): OmrError {
  return new OmrError("aborted", "the operation was aborted", signal.reason);
}

/** Runs `work` until it ends or `signal` aborts. After `ms`, `onTimeout` settles it. */
export function within<T>(
  signal: AbortSignal,
  ms: number,
  work: () => Promise<T>,
  onTimeout: () => Promise<T>,
): Promise<T> {
  if (signal.aborted) return Promise.reject(aborted(signal));
  let release: () => void;
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => {
      reject(aborted(signal));
    };
    const timer = setTimeout(() => {
      resolve(onTimeout());
    }, ms);
    release = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    };
    signal.addEventListener("abort", abort);
    work().then(resolve, reject);
  }).finally(() => {
    release();
  });
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  if (ms <= 0) return Promise.resolve();
  return within(
    signal,
    ms,
    () => new Promise<void>(() => undefined),
    () => Promise.resolve(),
  );
}
