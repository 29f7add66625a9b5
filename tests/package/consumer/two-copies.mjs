// Both builds in one process. The argument names the one that derives the keys for the other.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

import * as esm from "zcash-omr";

import { mainJob } from "./job.mjs";

const commonjs = createRequire(import.meta.url)("zcash-omr");
assert.notEqual(esm.deriveKeys, commonjs.deriveKeys);
const [keysFrom, sdk] = process.argv[2] === "esm" ? [esm, commonjs] : [commonjs, esm];

await assert.rejects(keysFrom.parsePayment("hello"), sdk.OmrError);
console.log(JSON.stringify(await mainJob(sdk, JSON.parse(process.env.ORDER), { keysFrom })));
