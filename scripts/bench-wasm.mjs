// The benchmark that bench-wasm.sh runs. It forks itself, so that each sync has a fresh process.

import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { catchUp, rpc } from "../tests/conformance/chain.mjs";
import { startServices } from "../tests/support/services.mjs";

const ROWS = Number(process.env.BENCH_ROWS ?? 2 ** 19);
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
  syncCpuMs: 3000,
  peakMemoryMb: 150,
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

/** A first sync. CPU time counts every thread from the import on; memory counts Node itself. */
async function measureWallet(detector) {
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
    spendRounds: 0,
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
  const result = await wallet.sync({ onProgress: (progress) => (phase = progress.phase) });
  const afterLastResponseMs = performance.now() - mark;
  const syncCpuMs = cpuMs() - startCpuMs;
  assert.deepEqual(
    result.payments.map(({ amount, memo }) => [amount, memo]),
    AMOUNTS.map((amount) => [amount, `payment ${amount}`]),
  );

  return {
    syncCpuMs: round(syncCpuMs),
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

/**
 * The time to make each key. One call both decrypts a digest and makes the fetch's query, so the
 * query is timed in a recovery, which makes one for the same range with no digest before it.
 */
async function measureKeys(detector) {
  const sdk = await import("zcash-omr");
  await sdk.carrierRequirements("shielded", {});
  let mark = performance.now();
  const keys = await sdk.deriveKeys(SEED, { network: "regtest" });
  const deriveKeysMs = round(performance.now() - mark);

  const before = { digest: [], fetch: [] };
  async function timed(url, init) {
    before[/v1\/(\w+)/.exec(url)[1]]?.push(round(performance.now() - mark));
    const response = await fetch(url, init);
    mark = performance.now();
    return response;
  }
  const options = { downloadThreshold: 0, timeoutMs: 1_800_000, batch: AMOUNTS.length - 1 };
  const wallet = await sdk.openWallet({
    spendRounds: 0,
    keys,
    birthday: 1,
    detector,
    fetch: timed,
    ...options,
  });
  await wallet.sync({ recover: true });
  assert.ok(before.fetch.length >= 2, "the sync made no recovery");
  return { deriveKeysMs, detectionKeyMs: before.digest[0], fetchQueryMs: before.fetch[1] };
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

async function inOwnProcess(measure, detectorUrl) {
  const child = fork(fileURLToPath(import.meta.url), [measure.name, detectorUrl]);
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
    const rows = await fillChain({ ...services, sdk, fetch }, address);
    const { detail, ...wallet } = await inOwnProcess(measureWallet, services.detectorUrl);
    const keys = await inOwnProcess(measureKeys, services.detectorUrl);
    const firstSyncKeysMs = round(Object.values(keys).reduce((sum, ms) => sum + ms));
    const figures = { wasmGzipBytes: gzipSync(wasm).length, clueMs, firstSyncKeysMs, ...wallet };
    const missed = Object.keys(TARGETS).filter((name) => figures[name] > TARGETS[name]);
    const machine = {
      node: process.version,
      cpu: cpus()[0]?.model,
      load: round(loadavg()[0]),
    };
    const report = { rows, ...figures, targets: TARGETS, missed, keys, detail, machine };
    console.log(JSON.stringify(report, null, 2));
  } finally {
    await services.stop();
  }
}

if (process.send) {
  const measure = { measureWallet, measureKeys }[process.argv[2]];
  process.send(await measure(process.argv[3]), () => process.disconnect());
} else {
  await main();
}
