// Runs the README's program.

import assert from "node:assert/strict";
import { test } from "node:test";

import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { projectOf } from "./programs.mjs";
import { start } from "./scripts.mjs";

test("the README's wallet is paid by the README's command, and sends", async (t) => {
  const services = await startServices();
  t.after(services.stop);
  const folder = await projectOf(t, "README.md");
  const env = { DETECTOR: services.detectorUrl };
  const program = start(t, [process.execPath, "wallet.mjs"], folder, env);

  const [, address] = await program.printed(/^Pay me at (\w+)\n/m);
  const pay = ["demo-chain", "pay", address, "25000000", "--rpc-url", services.rpcUrl];
  const paid = await start(t, pay, folder).ended;
  assert.match(paid.output, /^[0-9a-f]{64}\n$/);

  const { status, output } = await program.ended;
  const sent = /\nReceived 25000000 zatoshis\nSent ([0-9a-f]{64}) for a fee of 15000\n$/.exec(
    output,
  );
  assert.ok(status === 0 && sent, output);
  // The chain takes a transaction only if its proof and signatures hold.
  assert.match(await demoChain(services).rpc("getrawtransaction", sent[1], 0), /^[0-9a-f]+$/);
});
