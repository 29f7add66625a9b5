/** Starts a WebAssembly module. Each is embedded, so that no bundler needs a plug-in to find it. */

import type { Module } from "../../sdk-bridge/ts/core.js";

interface Exports {
  default: (options: { module_or_path: Uint8Array<ArrayBuffer> }) => Promise<unknown>;
  Failure: { prototype: { code: string; message: string; free(): void } };
}

export async function load<E extends Exports>(wasm: E, base64: string): Promise<E & Module> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  await wasm.default({ module_or_path: bytes });
  return {
    ...wasm,
    failure(thrown: unknown) {
      if (!Object.prototype.isPrototypeOf.call(wasm.Failure.prototype, thrown as object))
        return undefined;
      const failure = thrown as Exports["Failure"]["prototype"];
      const { code, message } = failure;
      failure.free();
      return { code, message };
    },
  };
}
