/** Starts a WebAssembly module on this thread. */

import { fromBase64 } from "@exodus/bytes/base64.js";

import type { Module } from "../../sdk-bridge/ts/core.js";
import { checkHasWebAssembly, checkMayCompile } from "./platform-errors.js";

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

export async function load<G extends Glue>(glue: G, code: Code): Promise<G & Module> {
  checkHasWebAssembly();
  try {
    await glue.default({ module_or_path: typeof code === "string" ? fromBase64(code) : code });
  } catch (error) {
    if (typeof code === "string") await checkMayCompile();
    throw error;
  }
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
