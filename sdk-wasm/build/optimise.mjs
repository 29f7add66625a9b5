// Rewrites the module that it is given, as it is shipped: with a quicker wide multiplication inlined, and
// with no names.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

import binaryen from "binaryen";

import { addWideMultiply, NAME, PARAMETERS } from "./wide-multiply.mjs";

const [path] = process.argv.slice(2);
const module = binaryen.readBinary(readFileSync(path));

if (module.getFunction(NAME)) {
  const { params, results } = binaryen.getFunctionInfo(module.getFunction(NAME));
  assert.ok(params === PARAMETERS && results === binaryen.none, `${NAME} has a new signature`);
  module.removeFunction(NAME);
  addWideMultiply(module);
}

// No function of Rust's is inlined, and a higher level could turn constant-time code into branches.
binaryen.setPassArgument("no-inline", "*::*");
binaryen.setAlwaysInlineMaxSize(90);
binaryen.setOptimizeLevel(1);
binaryen.setShrinkLevel(0);
module.runPasses([
  "no-inline",
  "inlining-optimizing",
  "strip-debug",
  "strip-producers",
  "strip-target-features",
]);
writeFileSync(path, module.emitBinary());
