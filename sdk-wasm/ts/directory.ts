/**
 * Looks up addresses by name, without showing the detector which names. On phones, import the same
 * from `react-native-zcash-omr/directory`. Both also export `OmrError` and `ErrorCode`.
 *
 * @module zcash-omr/directory
 */

export * from "../../sdk-bridge/ts/directory.js";
