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

const ROWS = Number(process.env.BENCH_ROWS ?? 2 ** 19);
const SCAN = Number(process.env.BENCH_SCAN ?? 30_000);
const SEED = new Uint8Array(32).fill(7);
const AMOUNTS = [1000n, 2000n, 3000n, 4000n];
/** Enough for a payment and the faucet's note that funds it. */
const ROWS_PER_PAYMENT = 8;
const ROWS_PER_CALL = 2 ** 14;
const CLUES = 500;
const TARGETS = {
  wasmGzipBytes: 700_000,
  clueMs: 2,
  firstSyncKeysMs: 500,
  digestCpuMs: 3000,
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
async function holdsOf(wallet, options) {
  const holds = {};
  let [phase, last] = ["starting", threadMs()];
  function tick() {
    const now = threadMs();
    holds[phase] = Math.max(holds[phase] ?? 0, round(now - last));
    last = now;
  }
  const timer = setInterval(tick, 1);
  await wallet.sync({ ...options, onProgress: (progress) => (phase = progress.phase) });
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
const measureDigestHolds = async (detector) => holdsOf(await openFresh(detector, 1), { scan: 0 });

/** A first digest, with no scan. CPU time counts every thread from the import on; memory counts Node. */
async function measureDigest(detector) {
  const [idleMemoryMb, startCpuMs, start] = [peakMemoryMb(), cpuMs(), performance.now()];
  const sdk = await import("zcash-omr");
  await sdk.carrierRequirements("shielded", {});
  let mark = performance.now();
  const loadMs = mark - start;

  const keys = await sdk.deriveKeys(SEED, { network: "regtest" });

  // For each request, the wallet's time since the headers of the previous response.
  const requests = [];
  let phase;
  mark = performance.now();
  const wallet = await sdk.openWallet({
    keys,
    birthday: 1,
    detector,
    downloadThreshold: 0,
    timeoutMs: 1_800_000,
    async fetch(url, init) {
      const sent = performance.now();
      const response = await fetch(url, init);
      const answered = performance.now();
      requests.push({
        phase,
        walletMs: round(sent - mark),
        waitMs: round(answered - sent),
        cpuSoFarMs: round(cpuMs() - startCpuMs),
        peakSoFarMb: round(peakMemoryMb()),
      });
      mark = answered;
      return response;
    },
  });
  const result = await wallet.sync({ scan: 0, onProgress: (progress) => (phase = progress.phase) });
  const afterLastResponseMs = performance.now() - mark;
  const digestCpuMs = cpuMs() - startCpuMs;
  assert.deepEqual(
    result.payments.map(({ amount, memo }) => [amount, memo]),
    AMOUNTS.map((amount) => [amount, `payment ${amount}`]),
  );

  return {
    digestCpuMs: round(digestCpuMs),
    peakMemoryMb: round(peakMemoryMb()),
    detail: {
      paymentsFound: result.payments.length,
      bytesSent: result.bytesSent,
      bytesReceived: result.bytesReceived,
      idleMemoryMb: round(idleMemoryMb),
      loadMs: round(loadMs),
      requests,
      afterLastResponseMs: round(afterLastResponseMs),
    },
  };
}

/** The time to make each key. No request parts the decrypting of a digest from the fetch's query. */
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
  return {
    deriveKeysMs,
    detectionKeyMs: before["/v1/digest"],
    digestAndQueryMs: before["/v1/fetch"],
  };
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

/** Grows the chain to ROWS rows, with the payments spread through them. */
async function fillChain(env, address) {
  async function indexedRows() {
    await catchUp(env);
    return (await (await fetch(`${env.detectorUrl}/v1/status`)).json()).rows;
  }
  // All are drafted first, since a draft hashes every note commitment in the chain.
  const payments = [];
  for (const amount of AMOUNTS) {
    const uri = await env.sdk.paymentUri({ address, amount, memo: `payment ${amount}` });
    const { pczt } = await rpc(env, "demo_draft", { uri, carrier: "shielded" });
    const draft = Buffer.from(pczt, "hex");
    payments.push(await env.sdk.attachClues(draft, [address], { carrier: "shielded" }));
  }
  for (const [i, pczt] of payments.entries()) {
    await rpc(env, "demo_sendUnproved", Buffer.from(pczt).toString("hex"));
    const goal = Math.floor((ROWS * (i + 1)) / AMOUNTS.length);
    for (let left = goal - (await indexedRows()); left > 0; left -= ROWS_PER_CALL) {
      await rpc(env, "demo_mineSynthetic", Math.min(left, ROWS_PER_CALL));
    }
    console.error(`==> ${goal} of ${ROWS} rows are mined`);
  }
  return indexedRows();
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
  const fewest = ROWS_PER_PAYMENT * AMOUNTS.length;
  assert.ok(Number.isInteger(ROWS) && ROWS >= fewest, `BENCH_ROWS must be at least ${fewest}`);
  const sdk = await import("zcash-omr");
  const wasm = readFileSync(new URL("../sdk-wasm/generated/wallet_bg.wasm", import.meta.url));
  const address = await (await sdk.deriveKeys(SEED, { network: "regtest" })).address();
  const clueMs = await measureClue(sdk, address);

  const services = await startServices({ detectorArgs: process.argv.slice(2) });
  try {
    const env = { ...services, sdk, fetch };
    const rows = await fillChain(env, address);
    const { detail, ...wallet } = await inOwnProcess(measureDigest, services.detectorUrl);
    const keys = await inOwnProcess(measureKeys, services.detectorUrl);
    const firstSyncKeysMs = round(keys.deriveKeysMs + keys.detectionKeyMs);
    detail.holdsMs = await inOwnProcess(measureDigestHolds, services.detectorUrl);
    const scan = await benchScan(env, address);
    const figures = {
      wasmGzipBytes: gzipSync(wasm).length,
      clueMs,
      firstSyncKeysMs,
      ...wallet,
      scanMsPerAction: round(scan.scanCpuMs / scan.actions),
      longestHoldMs: Math.max(...[detail.holdsMs, scan.holdsMs].flatMap(Object.values)),
    };
    const missed = Object.keys(TARGETS).filter((name) => figures[name] > TARGETS[name]);
    const machine = {
      node: process.version,
      cpu: cpus()[0]?.model,
      load: round(loadavg()[0]),
    };
    const report = { rows, ...figures, targets: TARGETS, missed, keys, scan, detail, machine };
    console.log(JSON.stringify(report, null, 2));
  } finally {
    await services.stop();
  }
}

if (process.send) {
  const measures = {
    measureDigest,
    measureDigestHolds,
    measureKeys,
    measureScan,
    measureScanHolds,
  };
  const [name, ...args] = process.argv.slice(2);
  process.send(await measures[name](...args), () => process.disconnect());
} else {
  await main();
}
