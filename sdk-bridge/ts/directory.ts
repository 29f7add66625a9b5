/** The API of the `directory` entry point. Each package's build resolves its core. */

import { loadDirectoryCore } from "#directory-core";

import * as check from "./check.js";
import { caller } from "./core.js";
import { abortable, exchangeAll } from "./exchange.js";
import { decode, encode } from "./json.js";
import { detectorTransport, TRANSPORT_FIELDS, type TransportOptions } from "./transport.js";
import type { Network } from "./types.js";

export { OmrError, type ErrorCode } from "./errors.js";

export interface LookUpOptions extends Omit<TransportOptions, "token"> {
  network: Network;
  /** The names are padded to this many, which the detector sees. The default is 8, or 64 for more. */
  batch?: number;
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
 * The address of each of up to 64 names, or `null` for one that is not listed with a valid address.
 * The detector does not learn the names, but its operator is trusted to give the right address. Letter
 * case, Unicode forms and spacing make no difference.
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
