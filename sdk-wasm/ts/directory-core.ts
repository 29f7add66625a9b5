import type { DirectoryCore } from "../../sdk-bridge/ts/core.js";
import * as glue from "../generated/directory.js";
import { load } from "./load.js";
import { imported } from "./platform-errors.js";

export async function loadDirectoryCore(): Promise<DirectoryCore> {
  return load(glue, (await imported(import("#wasm/directory"))).default);
}
