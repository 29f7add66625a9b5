import type { KeylessCore } from "../../sdk-bridge/ts/core.js";
import * as glue from "../generated/keyless.js";
import { load } from "./load.js";
import { imported } from "./platform-errors.js";

export async function loadKeylessCore(): Promise<KeylessCore> {
  return load(glue, (await imported(import("#wasm/keyless"))).default);
}
