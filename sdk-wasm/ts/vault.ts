/**
 * Backs up what a seed cannot restore, such as contacts and labels, on a detector that learns
 * neither the values nor which one is used. It also exports `OmrError` and `ErrorCode`. The React
 * Native package has no vault.
 *
 * @module zcash-omr/vault
 */

export * from "../../sdk-bridge/ts/vault.js";
