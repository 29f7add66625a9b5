import assert from "node:assert/strict";
import { test } from "node:test";

import * as sdk from "../../sdk-wasm/dist/index.js";
import { pause, pay, rpc } from "../conformance/chain.mjs";
import { startServices } from "../support/services.mjs";

test("a WASM wallet subscribes, and gets its payments in one round", async (t) => {
  const services = await startServices();
  t.after(services.stop);
  const env = { sdk, fetch, ...services };
  const keys = await sdk.deriveKeys(new Uint8Array(32).fill(6), { network: "regtest" });
  const address = await keys.address();
  await pay(env, address, 1n);
  await rpc(env, "demo_mineSynthetic", 20_000);
  await pay(env, address, 2n, { carrier: "opReturn" });
  await rpc(env, "demo_mineSynthetic", 13_000);
  await pay(env, address, 3n);

  const routes = [];
  const recording = (url, init) => (routes.push(/([\w-]+)(\?|$)/.exec(url)[1]), fetch(url, init));
  const options = { keys, birthday: 1, detector: services.detectorUrl, downloadThreshold: 0 };
  const wallet = await sdk.openWallet({
    ...options,
    fetch: recording,
    digest: "constant",
    retries: 0,
  });
  const started = process.cpuUsage();
  await assert.rejects(wallet.sync({ scan: 0 }), {
    code: "detector_unavailable",
    message: /1 more batches/,
  });
  assert.equal(routes.filter((route) => route === "key-chunk").length, 12);
  t.diagnostic(`making the key: ${(process.cpuUsage(started).user / 1e6).toFixed(1)} CPU-seconds`);
  t.diagnostic(`peak memory: ${((process.resourceUsage().maxRSS * 1024) / 1e6).toFixed(0)} MB`);

  const waiting = (error) =>
    error.code === "detector_unavailable" ? pause(2000) : Promise.reject(error);
  let result;
  while (!result) {
    routes.length = 0;
    result = await wallet.sync({ scan: 0 }).catch(waiting);
  }
  // Only the rows after the last full batch take a linear digest and a fetch.
  assert.deepEqual(
    routes.filter((route) => /subscribe|chunk|digest|^fetch$/.test(route)),
    ["subscribe", "constant-digest", "digest", "fetch"],
  );
  assert.deepEqual(
    result.payments.map((payment) => payment.amount),
    [1n, 2n, 3n],
  );

  assert.deepEqual((await wallet.sync({ digest: "linear" })).events, []);
  assert.deepEqual([wallet.balance.spendable, wallet.balance.isFinal], [6n, true]);
});
