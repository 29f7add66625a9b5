/** Getting Sapling's parameters from where the app says. The core checks their hashes. */

import * as check from "./check.js";
import { OmrError, reason } from "./errors.js";
import { unlessAborted } from "./timing.js";
import { baseUrl, downloadTransport, type TransportOptions } from "./transport.js";
import type { ParameterFile } from "./types.js";

/**
 * The base URL of a folder with Sapling's two parameter files, or a function that gives the file of
 * either name. Paying in Sapling takes `sapling-output.params` (3.6 MB), and spending Sapling notes
 * also takes `sapling-spend.params` (48 MB).
 *
 * The wallet checks each file's size and hash, and keeps no copy. It loads them again for each send
 * that needs them, and for a URL it does so through its own `fetch`.
 *
 * @example
 * ```ts
 * await openWallet({ ...options, saplingParameters: "https://wallet.example/params" });
 * await openWallet({ ...options, saplingParameters: (name) => readFile(`params/${name}`) });
 * ```
 *
 * @category Sending
 */
export type SaplingParameterSource = string | ((name: string) => Promise<Uint8Array>);

export type LoadParameters = (file: ParameterFile, signal: AbortSignal) => Promise<Uint8Array>;

const CODE = "sapling_parameters";

/** Gives `load`, or fails if the app has named no source. */
export function requireParameters(load: LoadParameters | undefined): LoadParameters {
  if (load) return load;
  throw new OmrError(
    CODE,
    "this payment spends or pays in Sapling: give openWallet saplingParameters, the URL of a folder " +
      "with sapling-spend.params and sapling-output.params",
  );
}

function fromUrl(base: string, options: TransportOptions): LoadParameters {
  const transport = downloadTransport(base, "the server of Sapling's parameters", CODE, options);
  return ({ name, bytes }, signal) => {
    const request = { method: "GET", path: `/${name}`, maxResponseBytes: bytes };
    return transport.exchange(request, signal, (status, body) => {
      if (status === 200) return Promise.resolve(body);
      throw new OmrError(CODE, `saplingParameters has no ${name} (HTTP ${String(status)})`);
    });
  };
}

function fromFunction(give: (name: string) => Promise<Uint8Array>): LoadParameters {
  return ({ name }, signal) =>
    unlessAborted(signal, async () => {
      try {
        return await give(name);
      } catch (cause) {
        throw new OmrError(CODE, `saplingParameters gave no ${name}: ${reason(cause)}`, cause);
      }
    });
}

/** Nothing is fetched until a proof needs it, and nothing is kept after. */
export function parameterLoader(
  source: SaplingParameterSource | undefined,
  options: TransportOptions,
): LoadParameters | undefined {
  return check.optional("saplingParameters", source, (name, given) => {
    const load =
      typeof given === "function" ? fromFunction(given) : fromUrl(baseUrl(name, given), options);
    return async (file: ParameterFile, signal: AbortSignal) => {
      const bytes = await load(file, signal);
      if (check.isBytes(bytes) && bytes.length === file.bytes) return bytes;
      throw new OmrError(CODE, `${file.name} must be a file of ${String(file.bytes)} bytes`);
    };
  });
}
