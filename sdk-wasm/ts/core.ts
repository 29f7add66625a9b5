import type { Core } from "../../sdk-bridge/ts/core.js";
import * as wasm from "../generated/wallet.js";
import { load } from "./load.js";
import { nextTask } from "./next-task.js";

/** The module in base64, put here by the build. */
declare const WALLET_WASM: string;

export async function loadCore(): Promise<Core> {
  return { ...(await load(wasm, WALLET_WASM)), nextTask };
}
