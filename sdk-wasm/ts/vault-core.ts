import type { VaultCore } from "../../sdk-bridge/ts/core.js";
import * as wasm from "../generated/vault.js";
import { load } from "./load.js";

/** The module in base64, put here by the build. */
declare const VAULT_WASM: string;

export function loadVaultCore(): Promise<VaultCore> {
  return load(wasm, VAULT_WASM);
}
