// Saves with one build of the Node entry point, and prints what the other loads.

import { createRequire } from "node:module";

import { fileStorage } from "zcash-omr/node";

const commonjs = createRequire(import.meta.url)("zcash-omr/node");
await fileStorage("wallet.state").save(Uint8Array.of(1, 2, 3));
console.log(JSON.stringify([...(await commonjs.fileStorage("wallet.state").load())]));
