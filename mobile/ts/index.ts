/**
 * The entry for phones. In a web build the package resolves to `web.ts`, which gives the same API
 * from `zcash-omr`: an app that also runs on the web installs that too, and imports only this one.
 *
 * `bash scripts/build-mobile.sh js` bundles this, `web.ts` and `react/index.ts` into `dist/`.
 */

export * from "../../sdk-bridge/ts/api.js";
export { keyValueStorage, type KeyValueStore } from "./key-value.js";
