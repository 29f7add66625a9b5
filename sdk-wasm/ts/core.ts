import type { Core } from "../../sdk-bridge/ts/core.js";
import * as wasm from "../generated/wallet.js";
import { load } from "./load.js";

/** The module in base64, put here by the build. */
declare const WALLET_WASM: string;

export function loadCore(): Promise<Core> {
  return load(wasm, WALLET_WASM);
}
