import type { DirectoryCore } from "../../sdk-bridge/ts/core.js";
import * as wasm from "../generated/directory.js";
import { load } from "./load.js";

/** The module in base64, put here by the build. */
declare const DIRECTORY_WASM: string;

export function loadDirectoryCore(): Promise<DirectoryCore> {
  return load(wasm, DIRECTORY_WASM);
}
