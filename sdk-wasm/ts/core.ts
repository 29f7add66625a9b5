/** The core in WebAssembly. It is embedded, so that no bundler needs a plug-in to find it. */

import type { Core } from "../../sdk-bridge/ts/core.js";
import instantiate, * as wasm from "../generated/core.js";

/** The module in base64, put here by the build. */
declare const WASM_BASE64: string;

export async function loadCore(): Promise<Core> {
  const binary = atob(WASM_BASE64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  await instantiate({ module_or_path: bytes });
  return {
    ...wasm,
    failure(thrown) {
      if (!(thrown instanceof wasm.Failure)) return undefined;
      const { code, message } = thrown;
      thrown.free();
      return { code, message };
    },
  };
}
