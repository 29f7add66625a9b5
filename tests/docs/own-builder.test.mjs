// Runs the program of docs/guides/own-builder.md, which tests/docs/rust builds from the page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT, run } from "../package/run.mjs";
import { demoChain } from "../support/chain.mjs";
import { BIN, startServices } from "../support/services.mjs";
import { printedIn } from "./programs.mjs";

test("a transaction from another builder is found by its clues and its change tag", async (t) => {
  const services = await startServices();
  t.after(services.stop);

  const env = { CHAIN: services.rpcUrl, DETECTOR: services.detectorUrl };
  const output = await run([join(BIN, "own-builder")], ROOT, env);

  // The chain verifies proofs and signatures, and mines only what passes.
  const txid = /^Sent ([0-9a-f]{64})$/m.exec(output)?.[1];
  const chain = demoChain(services);
  assert.equal(await chain.rpc("getblockcount"), 3);
  assert.deepEqual(await chain.mempool(), []);
  assert.equal(output.replace(txid, "TXID"), printedIn("docs/guides/own-builder.md"));
});
