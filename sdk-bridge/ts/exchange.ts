/** Carrying a state machine's requests to the detector. */

import * as check from "./check.js";
import type { Call, Machine } from "./core.js";
import { OmrError, reason } from "./errors.js";
import { decode } from "./json.js";
import { aborted } from "./timing.js";
import type { Transport } from "./transport.js";
import type { RequestHead } from "./types.js";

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

/** Calls the app's callback of this name, if it gave one. */
export function report<A extends unknown[]>(
  name: string,
  callback: ((...args: A) => void) | undefined,
  ...args: A
): void {
  try {
    callback?.(...args);
  } catch (cause) {
    throw new OmrError("listener_failed", `${name} failed: ${reason(cause)}`, cause);
  }
}

/** Answers `machine` until it asks nothing more. `onStep` sees each step before it is sent. */
export async function exchangeAll<C, Step extends { request: RequestHead }>(
  call: Call<C>,
  machine: Machine<Step>,
  transport: Transport,
  signal: AbortSignal,
  onStep?: (step: Step) => void,
): Promise<void> {
  for (let json; (json = await call(() => machine.step())) !== undefined;) {
    const step = decode<Step>(json);
    onStep?.(step);
    const request = { ...step.request, body: await call(() => machine.requestBody()) };
    await transport.exchange(request, signal, (status, body) =>
      call(() => machine.respond(status, body)),
    );
  }
}
