import type { VaultCore } from "../../sdk-bridge/ts/core.js";
import * as glue from "../generated/vault.js";
import { load } from "./load.js";

export async function loadVaultCore(): Promise<VaultCore> {
  return load(glue, (await import("#wasm/vault")).default);
}
