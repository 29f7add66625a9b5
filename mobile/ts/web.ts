/** The entry for an app's web build, where the core is WebAssembly. */

export * from "zcash-omr";
export { keyValueStorage } from "./key-value.js";
