import type { VaultCore } from "../../sdk-bridge/ts/core.js";
import * as glue from "../generated/vault.js";
import { load } from "./load.js";
import { imported } from "./platform-errors.js";

export async function loadVaultCore(): Promise<VaultCore> {
  return load(glue, (await imported(import("#wasm/vault"))).default);
}
