/** `node:worker_threads`, asked for at run time so that no bundler meets it. */

import type * as threads from "node:worker_threads";

/** Node has it from 20.16 and 22.3, and so do Bun and Deno. */
export function nodeThreads(): typeof threads | undefined {
  const host = (globalThis as { process?: { getBuiltinModule?(name: string): unknown } }).process;
  return host?.getBuiltinModule?.("node:worker_threads") as typeof threads | undefined;
}
