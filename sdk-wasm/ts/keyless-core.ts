import type { KeylessCore } from "../../sdk-bridge/ts/core.js";
import * as glue from "../generated/keyless.js";
import { load } from "./load.js";

export async function loadKeylessCore(): Promise<KeylessCore> {
  return load(glue, (await import("#wasm/keyless")).default);
}
