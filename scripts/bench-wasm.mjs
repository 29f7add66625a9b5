// The benchmark that bench-wasm.sh runs. It forks itself, so that each sync and send has a fresh process.

import assert from "node:assert/strict";
import { execFile, fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";

import { catchUp, pay, rpc, statusOf } from "../tests/conformance/chain.mjs";
import { demoChain } from "../tests/support/chain.mjs";
import { startServices } from "../tests/support/services.mjs";

const SCAN = Number(process.env.BENCH_SCAN ?? 30_000);
const PARTS = (process.env.BENCH_PARTS ?? "sync send").split(" ");
const BIN = process.env.BIN ?? fileURLToPath(new URL("../target/release", import.meta.url));
const SEED = new Uint8Array(32).fill(7);
const PAYER_SEED = new Uint8Array(32).fill(8);
const MODULES = ["keyless", "wallet", "send", "directory", "vault"];
const ROWS_PER_CALL = 2 ** 14;
const CLUES = 500;
const TARGETS = {
  clueMs: 2,
  firstSyncKeysMs: 500,
  peakMemoryMb: 150,
  longestHoldMs: 100,
  sendS: 40,
  sendHoldMs: 100,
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

/** Runs `work`, which names each phase that it enters. Gives the longest that a timer had to wait in each. */
async function holdsOf(work, everyMs = 1) {
  const holds = {};
  let [phase, last] = ["starting", threadMs()];
  function tick() {
    const now = threadMs();
    holds[phase] = Math.max(holds[phase] ?? 0, round(now - last));
    last = now;
  }
  const timer = setInterval(tick, everyMs);
  await work((name) => (phase = name));
  clearInterval(timer);
  tick();
  return holds;
}

async function openFresh(detector, birthday, seed = SEED) {
  const sdk = await import("zcash-omr");
  const keys = await sdk.deriveKeys(seed, { network: "regtest" });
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

async function measureScanHolds(...args) {
  const wallet = await openFresh(...args);
  return holdsOf((enter) => wallet.sync({ onProgress: ({ phase }) => enter(phase) }));
}

/** Waits until no thread works any more. */
async function untilIdle() {
  for (let before = -Infinity; cpuMs() - before > 30;) {
    before = cpuMs();
    await sleep(1000);
  }
}

/**
 * A process's first send, from the proposal to the broadcast: loading and compiling the module, the key,
 * building, signing, proving and verifying. It waits for the key before it sends, to time that apart.
 */
async function measureSend(detector, birthday, address) {
  const wallet = await openFresh(detector, birthday, PAYER_SEED);
  await wallet.sync();
  await untilIdle();
  const cpuS = {};
  let [actions, step, since] = [0, "proposing", cpuMs()];
  const holdsMs = await holdsOf(async (enter) => {
    function begin(next) {
      cpuS[step] = round((cpuMs() - since) / 1000);
      [step, since] = [next, cpuMs()];
      enter(next);
    }
    const proposal = await wallet.propose({ address, amount: 1000n });
    ({ actions } = proposal.reveals.find(({ kind }) => kind === "actionCount"));
    begin("key");
    await untilIdle();
    begin("starting");
    await wallet.send(proposal, { seed: PAYER_SEED, onProgress: ({ step }) => begin(step) });
    begin("done");
  }, 20);
  return { actions, cpuS, holdsMs, peakMemoryMb: round(peakMemoryMb()) };
}

/** The CPU seconds of the same send by `omr-wallet`, on one thread. Its sync is of a few blocks. */
async function measureNativeSend(detector, birthday, address) {
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-bench-"));
  try {
    await writeFile(join(folder, "seed"), Buffer.from(PAYER_SEED).toString("hex"));
    const wallet = ["--seed-file", "seed", "--state-file", "state", "--network", "regtest"];
    const send = [
      "send",
      address,
      "--amount",
      "0.00001",
      "--birthday",
      birthday,
      "--detector",
      detector,
    ];
    const timed = ["-c", 'TIMEFORMAT="%U %S"; time "$@"', "bash", join(BIN, "omr-wallet")];
    const { stderr } = await promisify(execFile)("bash", [...timed, ...send, ...wallet], {
      cwd: folder,
      env: { ...process.env, LC_ALL: "C", RAYON_NUM_THREADS: "1" },
    });
    const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number);
    return round(user + system);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The time to make the keys of a first preview. */
async function measureKeys(detector) {
  const sdk = await import("zcash-omr");
  // On this thread, whose time does not count the compiler's.
  sdk.configureWorkers(false);
  await sdk.newPhrase();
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
  return { deriveKeysMs, detectionKeyMs: before["/v2/digest"] };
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

async function benchSync(env, address) {
  const clueMs = await measureClue(env.sdk, address);
  await pay(env, address, 1000n);
  const keys = await inOwnProcess(measureKeys, env.detectorUrl);
  const scan = await benchScan(env, address);
  return {
    clueMs,
    firstSyncKeysMs: round(keys.deriveKeysMs + keys.detectionKeyMs),
    peakMemoryMb: scan.peakMemoryMb,
    scanMsPerAction: round(scan.scanCpuMs / scan.actions),
    longestHoldMs: Math.max(...Object.values(scan.holdsMs)),
    keys,
    scan,
  };
}

/** Three actions: a payment, the change, and the clue's carrier. */
async function benchSend(env, address) {
  const payer = await env.sdk.deriveKeys(PAYER_SEED, { network: "regtest" });
  const { height } = await demoChain(env).pay(await payer.address(), 1_000_000n);
  const args = [env.detectorUrl, String(height), address];
  const send = await inOwnProcess(measureSend, ...args);
  assert.equal(send.actions, 3);
  await catchUp(env);
  return {
    sendS: round(Object.values(send.cpuS).reduce((sum, seconds) => sum + seconds)),
    nativeSendS: await measureNativeSend(...args),
    sendHoldMs: Math.max(...Object.values(send.holdsMs)),
    send,
  };
}

function gzipBytes(name) {
  return gzipSync(readFileSync(new URL(`../sdk-wasm/dist/wasm/${name}.wasm`, import.meta.url)))
    .length;
}

async function main() {
  const sdk = await import("zcash-omr");
  // So that a clue's time is not that of a message to a worker.
  sdk.configureWorkers(false);
  const address = await (await sdk.deriveKeys(SEED, { network: "regtest" })).address();

  const services = await startServices({ detectorArgs: process.argv.slice(2) });
  try {
    const env = { ...services, sdk, fetch };
    const figures = {
      gzipBytes: Object.fromEntries(MODULES.map((name) => [name, gzipBytes(name)])),
      ...(PARTS.includes("sync") && (await benchSync(env, address))),
      ...(PARTS.includes("send") && (await benchSend(env, address))),
    };
    const missed = Object.keys(TARGETS).filter((name) => figures[name] > TARGETS[name]);
    const machine = { node: process.version, cpu: cpus()[0]?.model, load: round(loadavg()[0]) };
    console.log(JSON.stringify({ ...figures, targets: TARGETS, missed, machine }, null, 2));
  } finally {
    await services.stop();
  }
}

if (process.send) {
  const measures = { measureKeys, measureScan, measureScanHolds, measureSend };
  const [name, ...args] = process.argv.slice(2);
  process.send(await measures[name](...args), () => process.disconnect());
} else {
  await main();
}
