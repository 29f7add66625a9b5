/** The API of the `directory` entry point. Each package's build resolves its core. */

import { loadDirectoryCore } from "#directory-core";

import * as check from "./check.js";
import { caller } from "./core.js";
import { abortable, exchangeAll } from "./exchange.js";
import { decode, encode } from "./json.js";
import { detectorTransport, TRANSPORT_FIELDS, type TransportOptions } from "./transport.js";
import type { Network } from "./types.js";

export { OmrError, type ErrorCode } from "./errors.js";

/** The options of {@link lookUpNames}. */
export interface LookUpOptions extends Omit<TransportOptions, "token"> {
  /** The network that the addresses must be for. */
  network: Network;
  /**
   * The look-up is padded to this many names, and the detector sees only this number.
   *
   * @defaultValue 8, or 64 if there are more than 8 names.
   */
  batch?: number;
  /** Aborts the look-up, which then rejects with `aborted`. */
  signal?: AbortSignal;
}

const FIELDS: check.Fields<LookUpOptions> = {
  ...TRANSPORT_FIELDS,
  network: true,
  batch: true,
  signal: true,
};

const call = caller(loadDirectoryCore);

/**
 * Gives the address of each of up to 64 names, or `null` for a name that is not listed with a valid
 * address. Letter case, Unicode forms and spacing make no difference.
 *
 * The detector does not learn the names, but **its operator is trusted to give the right address**.
 *
 * @example
 * ```ts
 * const [cafe] = await lookUpNames(["Corner Café"], { detector, network: "test" });
 * ```
 *
 * @throws `detector_refused` if the detector has no directory.
 */
export async function lookUpNames(
  names: readonly string[],
  options: LookUpOptions,
): Promise<(string | null)[]> {
  const { network, batch, signal } = check.fields("options", options, FIELDS);
  const order = encode({
    network: check.text("network", network),
    names: check.list("names", names).map((name) => check.text("a name", name)),
    batch: check.optional("batch", batch, check.integer),
  });
  const transport = detectorTransport(options);
  return abortable(signal, async (controller) => {
    const lookUp = await call((core) => core.startLookUp(order));
    try {
      await exchangeAll(call, lookUp, transport, controller.signal);
      return decode(await call(() => lookUp.addresses()));
    } finally {
      lookUp.free();
    }
  });
}
