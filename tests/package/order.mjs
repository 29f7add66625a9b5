// What consumer/job.mjs is asked to do, and the check of what it reports.

import assert from "node:assert/strict";
import { randomBytes, randomInt } from "node:crypto";

import jsQR from "jsqr";
import { PNG } from "pngjs";

/** Calls `job` with a new order, checks the report that it returns, and returns that. */
export async function checkJob({ rpcUrl, detectorUrl }, job) {
  const seed = randomBytes(32).toString("hex");
  const [amount, memo] = [String(randomInt(1e5, 1e9)), "Grüße, 100% 🦓"];
  const report = await job({ rpcUrl, detectorUrl, seed, amount, memo });

  assert.deepEqual(report.payments, [
    { txid: report.txid, amount, memo },
    { txid: report.plainTxid, amount: "5", memo: "no clue" },
  ]);
  const phases = ["checking", "detecting", "downloading", "fetching", "scanning"];
  assert.deepEqual(report.phases.sort(), phases);
  assert.deepEqual(report.balance, { total: String(Number(amount) + 5), isFinal: true });
  assert.deepEqual(report.proposal, { clues: 1, hasFee: true });
  assert.deepEqual(report.signed, { magic: "PCZT", isOurs: true });
  assert.match(report.uri, /^zcash:uregtest1/);
  assert.match(report.svg, /^<svg .*<path d="M.*<\/svg>$/);
  const { data, width, height } = PNG.sync.read(Buffer.from(report.png, "hex"));
  assert.equal(jsQR(new Uint8ClampedArray(data), width, height)?.data, report.uri);
  return report;
}

/** A job that runs a Node script of the project's, which prints its report. */
export function inNode(project, ...args) {
  return async (order) =>
    JSON.parse(await project.run(["node", ...args], { ORDER: JSON.stringify(order) }));
}
