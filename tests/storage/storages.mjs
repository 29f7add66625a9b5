// Both packages' storages, bundled from source: they need no core.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { build } from "esbuild";

import { ALIASES } from "../../sdk-wasm/build/libraries.js";

const scratch = mkdtempSync(join(tmpdir(), "zcash-omr-storage-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(scratch, "test-"));

const outfile = join(scratch, "storages.mjs");
const contents = `
  export { memoryStorage, openStorage } from "./sdk-bridge/ts/storage.ts";
  export { fileStorage } from "./sdk-wasm/ts/node.ts";
  export { indexedDbStorage } from "./sdk-wasm/ts/indexed-db.ts";
  export { keyValueStorage } from "./mobile/ts/key-value.ts";`;
const resolveDir = fileURLToPath(new URL("../..", import.meta.url));
await build({
  stdin: { contents, resolveDir },
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  alias: ALIASES,
});

/** The bundle's URL, for other processes and second copies. */
export const BUNDLE = pathToFileURL(outfile).href;

export const { memoryStorage, openStorage, fileStorage, indexedDbStorage, keyValueStorage } =
  await import(BUNDLE);

/** Whether `error` is the refusal of a second wallet. */
export const isRefusal = (error) =>
  error.code === "storage_in_use" &&
  error.cause.name === "StorageInUse" &&
  /open in another wallet, tab or process/.test(error.message);

/** A store of strings over `items`, as AsyncStorage is, or else with only `getItem` and `setItem`. */
export function storeOver(items, { canRemove = true } = {}) {
  return {
    getItem: async (key) => items.get(key) ?? null,
    setItem: async (key, value) => void items.set(key, value),
    ...(canRemove && { removeItem: async (key) => void items.delete(key) }),
  };
}

export const hex = (bytes) => bytes && Buffer.from(bytes).toString("hex");
