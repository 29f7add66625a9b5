/**
 * What only Node has. It is a separate entry point so that bundlers never meet `node:fs`.
 *
 * @module zcash-omr/node
 */

export { fileStorage } from "./file-storage.js";
