// Runs the program of the README that ships in the npm package.

import assert from "node:assert/strict";
import { test } from "node:test";

import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { projectOf } from "./programs.mjs";
import { start } from "./scripts.mjs";

test("the package's README receives a payment", { timeout: 120_000 }, async (t) => {
  const services = await startServices();
  t.after(services.stop);
  const folder = await projectOf(t, "sdk-wasm/README.md");
  const env = { DETECTOR: services.detectorUrl };
  const program = start(t, [process.execPath, "receive.mjs"], folder, env);

  const [, address] = await program.printed(/^(uregtest1\w+)\n/m);
  await demoChain(services).pay(address, 25_000_000n, { memo: "Hello" });

  assert.deepEqual(await program.ended, {
    status: 0,
    output: `${address}\nReceived 25000000 zatoshis: Hello\n`,
  });
});
