/**
 * `react-native-zcash-omr` has the API of `zcash-omr` on a native core, and a storage for phones.
 *
 * In an app's web build this entry point takes the same API from `zcash-omr`. So an app that also
 * runs on the web installs both packages, and imports only this one.
 *
 * @module react-native-zcash-omr
 */

export * from "../../sdk-bridge/ts/api.js";
export { keyValueStorage, type KeyValueStore } from "./key-value.js";
