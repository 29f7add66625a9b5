/** Waiting, in ways that a signal cuts short. */

import { OmrError } from "./errors.js";

export function aborted(signal: AbortSignal): OmrError {
  return new OmrError("aborted", "the operation was aborted", signal.reason);
}

/** The clock, in seconds since 1970. */
export function unixTime(): number {
  return Math.max(0, Math.floor(Date.now() / 1000));
}

/** Waits for `work`, unless `signal` aborts first. That does not stop the work. */
export function unlessAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  if (signal.aborted) return Promise.reject(aborted(signal));
  let abort: () => void;
  return new Promise<T>((resolve, reject) => {
    abort = () => {
      reject(aborted(signal));
    };
    signal.addEventListener("abort", abort);
    work().then(resolve, reject);
  }).finally(() => {
    signal.removeEventListener("abort", abort);
  });
}

/** Runs `work` until it ends or `signal` aborts. After `ms`, `onTimeout` settles it. */
export function within<T>(
  signal: AbortSignal,
  ms: number,
  work: () => Promise<T>,
  onTimeout: () => Promise<T>,
): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const race = (): Promise<T> =>
    new Promise<T>((resolve, reject) => {
      timer = setTimeout(() => {
        resolve(onTimeout());
      }, ms);
      work().then(resolve, reject);
    });
  return unlessAborted(signal, race).finally(() => {
    clearTimeout(timer);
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
