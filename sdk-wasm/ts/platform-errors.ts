/** What a page or a runtime can forbid. These are no bugs: the app must change how it is set up. */

import { OmrError, reason } from "../../sdk-bridge/ts/errors.js";

export function forbidden(message: string, cause?: unknown): OmrError {
  const detail = cause === undefined ? "" : ` (${reason(cause)})`;
  return new OmrError("invalid_argument", message + detail, cause);
}

export const WORKER_ADVICE =
  "Check its URL, and that the Content Security Policy's worker-src allows it";

/** The header of a module, and nothing else. */
const EMPTY_MODULE = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

export function checkHasWebAssembly(): void {
  if (typeof WebAssembly === "undefined")
    throw forbidden(
      "this runtime has no WebAssembly. Turn off the browser's lockdown mode or Node's --jitless, " +
        "and in React Native use react-native-zcash-omr",
    );
}

/** Throws unless this thread may compile a module. It tries, since each browser words its refusal differently. */
export async function checkMayCompile(): Promise<void> {
  try {
    await WebAssembly.instantiate(Uint8Array.from(EMPTY_MODULE));
  } catch (cause) {
    throw forbidden(
      "WebAssembly is forbidden here. Add 'wasm-unsafe-eval' to the Content Security Policy's script-src",
      cause,
    );
  }
}

/** Awaits one of the scripts that the package imports on first use. */
export async function imported<T>(importing: Promise<T>): Promise<T> {
  try {
    return await importing;
  } catch (cause) {
    throw forbidden(
      "a script of zcash-omr could not be loaded. Check the connection, that the app serves all of " +
        "its bundle, and that the Content Security Policy's script-src allows it",
      cause,
    );
  }
}
