/** What crosses between the app's thread and a worker. */

import { isBytes } from "../../../sdk-bridge/ts/check.js";
import type { Code } from "../load.js";

/** What a worker is for. Only the wallets' one holds anything that cannot be made again. */
export type Role = "wallet" | "builder" | "prover";

export type Request =
  | { type: "load"; role: Role; code: Code }
  /** Calls a method of the Rust object `handle`, or else a function of the module. */
  | { type: "call"; handle: number | undefined; name: string; args: unknown[] };

export type Reply =
  | { type: "value"; value: unknown }
  | { type: "object"; handle: number; methods: string[] }
  /** Rust gave an error, or the platform refused the module. */
  | { type: "failure"; code: string; message: string }
  /** Anything else was thrown, as for a panic or a lack of memory. */
  | { type: "fault"; message: string };

export type FromWorker =
  | { type: "started"; build: string }
  /** To the oldest request that has had none. */
  | { type: "reply"; reply: Reply }
  /** It has had nothing to do for long, and can be ended. */
  | { type: "idle" };

/** The buffers to move with a message. Copying them would leave bytes behind that nobody can wipe. */
export function buffersIn(values: unknown[]): ArrayBuffer[] {
  return values.filter(isBytes).map(({ buffer }) => buffer as ArrayBuffer);
}
