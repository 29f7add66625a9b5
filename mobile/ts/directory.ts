/**
 * Private look-up of names, as in `zcash-omr/directory`, on the native core.
 *
 * @module react-native-zcash-omr/directory
 */

export * from "../../sdk-bridge/ts/directory.js";
