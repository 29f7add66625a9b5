/** Carrying a state machine's requests to the detector. */

import * as check from "./check.js";
import type { Call, Machine } from "./core.js";
import { OmrError, reason } from "./errors.js";
import { aborted, type Outgoing, type Transport } from "./transport.js";

/** Runs `work` under a controller of its own, which `signal` also aborts. */
export async function abortable<T>(
  signal: AbortSignal | undefined,
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  check.optional("signal", signal, check.signal);
  if (signal?.aborted) throw aborted(signal);
  const controller = new AbortController();
  const abort = (): void => {
    controller.abort(signal?.reason);
  };
  signal?.addEventListener("abort", abort);
  try {
    return await work(controller);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

export function report<P>(onProgress: ((progress: P) => void) | undefined, progress: P): void {
  try {
    onProgress?.(progress);
  } catch (cause) {
    throw new OmrError("listener_failed", `onProgress failed: ${reason(cause)}`, cause);
  }
}

/** Answers `machine` until it asks nothing more. `onStep` sees each step before it is sent. */
export async function exchangeAll<C>(
  call: Call<C>,
  machine: Machine,
  transport: Transport,
  signal: AbortSignal,
  onStep?: (step: unknown) => void,
): Promise<void> {
  for (let json; (json = await call(() => machine.step())) !== undefined;) {
    const step = JSON.parse(json) as Omit<Outgoing, "body">;
    onStep?.(step);
    const request = { ...step, body: await call(() => machine.requestBody()) };
    await transport.exchange(request, signal, (status, body) =>
      call(() => machine.respond(status, body)),
    );
  }
}
