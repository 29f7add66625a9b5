/** Starts a WebAssembly module on this thread. */

import type { Module } from "../../sdk-bridge/ts/core.js";

/**
 * A module in base64, so that no bundler needs a plug-in to find it. The build for workerd, which compiles
 * nothing at run time, has it compiled.
 */
export type Code = string | WebAssembly.Module;

/** What wasm-bindgen generates for a module. */
export interface Glue {
  default: (options: { module_or_path: BufferSource | WebAssembly.Module }) => Promise<unknown>;
  Failure: { prototype: { code: string; message: string; free(): void } };
}

function decode(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export async function load<G extends Glue>(glue: G, code: Code): Promise<G & Module> {
  await glue.default({ module_or_path: typeof code === "string" ? decode(code) : code });
  return {
    ...glue,
    failure(thrown: unknown) {
      if (!Object.prototype.isPrototypeOf.call(glue.Failure.prototype, thrown as object))
        return undefined;
      const failure = thrown as Glue["Failure"]["prototype"];
      const { code, message } = failure;
      failure.free();
      return { code, message };
    },
  };
}
