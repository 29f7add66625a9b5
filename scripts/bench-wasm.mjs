// The benchmark that bench-wasm.sh runs. It forks itself, so that each sync has a fresh process.

import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { catchUp, pay, rpc, statusOf } from "../tests/conformance/chain.mjs";
import { startServices } from "../tests/support/services.mjs";

const SCAN = Number(process.env.BENCH_SCAN ?? 30_000);
const SEED = new Uint8Array(32).fill(7);
const ROWS_PER_CALL = 2 ** 14;
const CLUES = 500;
const TARGETS = {
  wasmGzipBytes: 700_000,
  clueMs: 2,
  firstSyncKeysMs: 500,
  peakMemoryMb: 150,
  longestHoldMs: 100,
};

const round = (number) => Math.round(number * 100) / 100;

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The most that has been resident. On Linux, `maxRSS` would count the parent's memory too. */
function peakMemoryMb() {
  const status = "/proc/self/status";
  const kibibytes = existsSync(status)
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, "utf8"))[1])
    : process.resourceUsage().maxRSS;
  return (kibibytes * 1024) / 1e6;
}

/** This thread's CPU time, so that a busy machine does not count. Off Linux, the clock's time. */
function threadMs() {
  const stat = "/proc/thread-self/schedstat";
  return existsSync(stat) ? parseInt(readFileSync(stat, "utf8")) / 1e6 : performance.now();
}

/** Runs `wallet.sync`, and gives the longest that a timer had to wait after each phase's requests. */
async function holdsOf(wallet) {
  const holds = {};
  let [phase, last] = ["starting", threadMs()];
  function tick() {
    const now = threadMs();
    holds[phase] = Math.max(holds[phase] ?? 0, round(now - last));
    last = now;
  }
  const timer = setInterval(tick, 1);
  await wallet.sync({ onProgress: (progress) => (phase = progress.phase) });
  clearInterval(timer);
  tick();
  return holds;
}

async function openFresh(detector, birthday) {
  const sdk = await import("zcash-omr");
  const keys = await sdk.deriveKeys(SEED, { network: "regtest" });
  return sdk.openWallet({ keys, birthday: Number(birthday), detector, timeoutMs: 1_800_000 });
}

/** A sync with default settings. CPU time counts every thread, so the compiler's too. */
async function measureScan(detector, birthday) {
  const wallet = await openFresh(detector, birthday);
  const startCpuMs = cpuMs();
  const { payments, bytesSent, bytesReceived } = await wallet.sync();
  const scanCpuMs = round(cpuMs() - startCpuMs);
  assert.deepEqual([payments.at(-1).memo, wallet.balance.isFinal], ["no clue", true]);
  return { scanCpuMs, bytesSent, bytesReceived, peakMemoryMb: round(peakMemoryMb()) };
}

const measureScanHolds = async (...args) => holdsOf(await openFresh(...args));

/** The time to make the keys of a first preview. */
async function measureKeys(detector) {
  const sdk = await import("zcash-omr");
  await sdk.carrierRequirements("shielded", {});
  let mark = threadMs();
  const keys = await sdk.deriveKeys(SEED, { network: "regtest" });
  const deriveKeysMs = round(threadMs() - mark);

  const before = {};
  async function timed(url, init) {
    before[new URL(url).pathname] ??= round(threadMs() - mark);
    const response = await fetch(url, init);
    mark = threadMs();
    return response;
  }
  const options = { downloadThreshold: 0, timeoutMs: 1_800_000, fetch: timed };
  await (await sdk.openWallet({ keys, birthday: 1, detector, ...options })).sync({ scan: 0 });
  return { deriveKeysMs, detectionKeyMs: before["/v1/digest"] };
}

/** The median time of a call that makes one clue. */
async function measureClue(sdk, address) {
  const [{ clueKey }] = (await sdk.parsePayment(address)).payments;
  const times = [];
  for (let i = 0; i < CLUES; i++) {
    const output = { clueKey, rseed: randomBytes(32), index: 0 };
    const start = performance.now();
    await sdk.opReturnScript([output]);
    times.push(performance.now() - start);
  }
  return round(times.sort((a, b) => a - b)[CLUES / 2]);
}

/** Mines SCAN actions after a payment with no clue, and measures a wallet born just before them. */
async function benchScan(env, address) {
  const before = await statusOf(env, env.detectorUrl);
  await pay(env, address, 5000n, { carrier: "none", memo: "no clue" });
  for (let left = SCAN; left > 0; left -= ROWS_PER_CALL) {
    await rpc(env, "demo_mineSynthetic", Math.min(left, ROWS_PER_CALL));
  }
  await catchUp(env);
  const actions = (await statusOf(env, env.detectorUrl)).records - before.records;
  const args = [env.detectorUrl, before.tip_height + 1];
  const cost = await inOwnProcess(measureScan, ...args);
  return { actions, ...cost, holdsMs: await inOwnProcess(measureScanHolds, ...args) };
}

async function inOwnProcess(measure, ...args) {
  const child = fork(fileURLToPath(import.meta.url), [measure.name, ...args]);
  let figures;
  child.on("message", (message) => (figures = message));
  await once(child, "close");
  assert.ok(figures, "the wallet's process failed");
  return figures;
}

async function main() {
  const sdk = await import("zcash-omr");
  const wasm = readFileSync(new URL("../sdk-wasm/generated/wallet_bg.wasm", import.meta.url));
  const address = await (await sdk.deriveKeys(SEED, { network: "regtest" })).address();
  const clueMs = await measureClue(sdk, address);

  const services = await startServices({ detectorArgs: process.argv.slice(2) });
  try {
    const env = { ...services, sdk, fetch };
    await pay(env, address, 1000n);
    const keys = await inOwnProcess(measureKeys, services.detectorUrl);
    const firstSyncKeysMs = round(keys.deriveKeysMs + keys.detectionKeyMs);
    const scan = await benchScan(env, address);
    const figures = {
      wasmGzipBytes: gzipSync(wasm).length,
      clueMs,
      firstSyncKeysMs,
      peakMemoryMb: scan.peakMemoryMb,
      scanMsPerAction: round(scan.scanCpuMs / scan.actions),
      longestHoldMs: Math.max(...Object.values(scan.holdsMs)),
    };
    const missed = Object.keys(TARGETS).filter((name) => figures[name] > TARGETS[name]);
    const machine = {
      node: process.version,
      cpu: cpus()[0]?.model,
      load: round(loadavg()[0]),
    };
    const report = { ...figures, targets: TARGETS, missed, keys, scan, machine };
    console.log(JSON.stringify(report, null, 2));
  } finally {
    await services.stop();
  }
}

if (process.send) {
  const measures = { measureKeys, measureScan, measureScanHolds };
  const [name, ...args] = process.argv.slice(2);
  process.send(await measures[name](...args), () => process.disconnect());
} else {
  await main();
}
