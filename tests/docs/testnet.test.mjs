// The script of docs/guides/testnet.md, on regtest.

import assert from "node:assert/strict";
import { test } from "node:test";

import { run } from "../package/run.mjs";
import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { projectOf } from "./programs.mjs";
import { start } from "./scripts.mjs";

const PAGE = "docs/guides/testnet.md";
const SCRIPT = "testnet-demo.sh";
const ASKS_FOR_FUNDS = /Send at least 0\.011 ZEC to (\w+)\n/;

test("the script passes ShellCheck, and refuses mainnet", async (t) => {
  const folder = await projectOf(t, PAGE);
  await run(["shellcheck", SCRIPT], folder);
  const refused = await start(t, ["bash", SCRIPT], folder, { NETWORK: "main" }).ended;
  assert.deepEqual(refused, { status: 2, output: "NETWORK must be test or regtest\n" });
});

test("it pays once, however often it is killed", { timeout: 300_000 }, async (t) => {
  const services = await startServices({ chainArgs: ["--hold-mining"] });
  t.after(services.stop);
  const chain = demoChain(services);
  const folder = await projectOf(t, PAGE);
  const env = { NETWORK: "regtest", DETECTOR: services.detectorUrl, POLL_SECONDS: "0.2" };
  const demo = () => start(t, ["bash", SCRIPT], folder, env);

  const unfunded = demo();
  const [, address] = await unfunded.printed(ASKS_FOR_FUNDS);
  await unfunded.kill();

  // Two notes, so that a second payment would not have to wait for the first one's change.
  await chain.pay(address, 2_000_000);
  await chain.pay(address, 2_000_000);
  const paying = demo();
  await paying.printed(/Waiting for confirmations/);
  await chain.mine(3);
  const [, txid] = await paying.printed(/Sent 0\.01 ZEC in transaction (\w+)\./);
  await paying.printed(/Payments with a clue: 1 of 1\./);
  await paying.kill();

  // The node forgets the payment, so the next run must broadcast the same one again.
  await chain.drop(txid);
  const resumed = demo();
  await resumed.printed(/Waiting for the payment to be mined/);
  assert.deepEqual(await chain.mempool(), [txid]);
  await chain.mine();

  for (const finish of [() => resumed, demo]) {
    const { status, output } = await finish().ended;
    assert.equal(status, 0, output);
    const [sender, preview, scan] = output.split(/^The recipient .*:$/m);
    assert.doesNotMatch(sender, /Sent|Send/);
    const payment = `0\\.01 ZEC  ironwood  ${txid}`;
    assert.match(preview, RegExp(`${payment}  \\(not scanned\\)\n +memo: Hello, regtest\n`));
    assert.match(preview, /The shielded balance, not final: 0\.01 ZEC/);
    assert.match(scan, RegExp(`${payment}\n`));
    assert.match(scan, /The shielded balance: 0\.01 ZEC\./);
    assert.deepEqual(await chain.mempool(), []);
  }
});
