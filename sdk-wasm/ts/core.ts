/** Keys and wallets, which share one worker. */

import type { Core } from "../../sdk-bridge/ts/core.js";
import * as glue from "../generated/wallet.js";
import { nextTask } from "./next-task.js";
import { imported } from "./platform-errors.js";
import { Host } from "./worker/host.js";

export function loadCore(): Core {
  const host = new Host("wallet", glue, () => imported(import("#wasm/wallet")));
  return {
    ...host.functions(),
    nextTask: () => (host.isOnThisThread ? nextTask() : Promise.resolve()),
  };
}
