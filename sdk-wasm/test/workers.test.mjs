// The workers: how they start, end and crash, and what they are left holding. Nothing here proves.

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { MessageChannel, Worker } from "node:worker_threads";

import { afterAll, afterEach, beforeAll, expect, jest, test } from "@jest/globals";

import { demoChain } from "../../tests/support/chain.mjs";
import { startServices } from "../../tests/support/services.mjs";

const ENTRY = new URL("../dist/index.js", import.meta.url).href;
const SCRIPT = readFileSync(new URL("../dist/worker.js", import.meta.url), "utf8");
const REGTEST = { network: "regtest" };

let services;
/** In the order of their start: the wallet's, the builder's, and the prover's. */
const workers = [];

beforeAll(async () => void (services = await startServices()));
afterEach(() => Promise.all(workers.splice(0).map((worker) => worker.terminate())));
afterAll(() => services.stop());

/** A new copy of the package, whose workers run `script`. Each gets a `side` port. */
async function sdkWith(script = SCRIPT) {
  jest.resetModules();
  const sdk = await import("../dist/index.js");
  sdk.configureWorkers(() => {
    const { port1, port2 } = new MessageChannel();
    const worker = new Worker(script, { eval: true, workerData: port2, transferList: [port2] });
    workers.push(Object.assign(worker, { side: port1 }));
    return worker;
  });
  return sdk;
}

async function fundedWallet(sdk, seed, options) {
  const keys = await sdk.deriveKeys(seed, REGTEST);
  const address = await keys.address();
  const { height } = await demoChain(services).pay(address, 100_000n);
  const where = { birthday: height, detector: services.detectorUrl, ...options };
  const wallet = await sdk.openWallet({ keys, ...where });
  await wallet.sync();
  return { keys, wallet, where, payment: { address, amount: 1000n } };
}

test("a crash of the wallet's worker says what to do, and doing that works", async () => {
  const [sdk, seed] = [await sdkWith(), randomBytes(32)];
  const storage = sdk.memoryStorage();
  const { keys, wallet, where } = await fundedWallet(sdk, seed, { storage });

  const crash = {
    code: "internal",
    message: expect.stringMatching(/^the wallet's worker stopped: .*open the wallet again/),
  };
  const onProgress = () => void workers[0].terminate();
  await demoChain(services).rpc("demo_mineSynthetic", 1000);
  await demoChain(services).catchUp();
  await expect(wallet.sync({ onProgress })).rejects.toMatchObject(crash);
  await expect(keys.address()).rejects.toMatchObject(crash);
  await wallet.close().catch(() => undefined);
  keys.dispose();

  const again = await sdk.openWallet({ keys: await sdk.deriveKeys(seed, REGTEST), ...where });
  expect(again.balance.total).toBe(100_000n);
  // The new worker has objects of its own, which the old keys must not reach.
  await expect(wallet.spendableNotes()).rejects.toBeInstanceOf(sdk.OmrError);
});

test.each([
  ["crashes", "internal", /^the prover's worker stopped: .*Nothing was sent/],
  ["is aborted", "aborted", /aborted/],
])("a proof that %s ends its worker, and leaves the wallet as it was", async (how, code, text) => {
  const [sdk, seed, controller] = [await sdkWith(), randomBytes(32), new AbortController()];
  const { wallet, payment } = await fundedWallet(sdk, seed);
  const proposal = await wallet.propose(payment);

  let exited;
  function interrupt() {
    exited = once(workers[2], "exit");
    if (how === "crashes") void workers[2].terminate();
    else controller.abort();
  }
  const onProgress = ({ step }) => step === "proving" && setTimeout(interrupt, 1000);
  const sending = wallet.send(proposal, { seed, signal: controller.signal, onProgress });
  await expect(sending).rejects.toMatchObject({ code, message: expect.stringMatching(text) });
  await exited;
  expect([wallet.balance.spendable, wallet.history.length]).toEqual([100_000n, 1]);

  await wallet.propose(payment);
  while (workers.length < 4) await new Promise((resolve) => setTimeout(resolve, 5));
});

test.each([
  ["throws", "throw new Error('no luck')", /did not start: Error: no luck/],
  [
    "is of another build",
    SCRIPT.replace(/build:"\w+"/, 'build:"other"'),
    /did not start: its script is from another build/,
  ],
])("a script of the app's choice that %s is an error", async (_, script, text) => {
  const sdk = await sdkWith(script);
  await expect(sdk.newPhrase()).rejects.toThrow(text);
  expect(() => sdk.configureWorkers("worker.js")).toThrow("start must be a function");
});

/** Keeps a worker's memory and every array that it gets, and says how often some bytes are in them. */
const SEARCHER = `
  const { parentPort, workerData: side } = require("node:worker_threads");
  const [memories, arrays, { instantiate }] = [[], [], WebAssembly];
  WebAssembly.instantiate = async (...args) => {
    const result = await instantiate(...args);
    if (result.instance) memories.push(result.instance.exports.memory);
    return result;
  };
  parentPort.on("message", ({ args = [] }) => arrays.push(...args.filter(ArrayBuffer.isView)));
  side.on("message", (bytes) => {
    const places = [...memories, ...arrays].map(({ buffer }) => Buffer.from(buffer));
    side.postMessage(places.filter((place) => place.includes(bytes)).length);
  });
`;

async function holds({ side }, secret) {
  side.postMessage(Buffer.from(secret));
  return (await once(side, "message"))[0] > 0;
}

test("no worker is left with a phrase, a seed or an exported viewing key", async () => {
  const sdk = await sdkWith(SEARCHER + SCRIPT);
  const phrase = await sdk.newPhrase();
  // A freed block starts with the allocator's own data, so these are the middles.
  const middle = (secret) => secret.slice(16, 48);
  expect(await holds(workers[0], middle(phrase))).toBe(false);
  const seed = await sdk.seedFromPhrase(phrase);
  expect(await holds(workers[0], middle(phrase))).toBe(false);
  expect(await holds(workers[0], middle(seed))).toBe(false);

  const kept = seed.slice();
  const keys = await sdk.deriveKeys(seed, REGTEST);
  expect(await holds(workers[0], middle(seed))).toBe(false);
  expect(await holds(workers[0], middle(await keys.viewingKey("full")))).toBe(false);

  const { wallet, payment } = await fundedWallet(sdk, seed);
  const pczt = await wallet.exportPczt(await wallet.propose(payment));
  await sdk.signPczt(pczt, { seed, ...REGTEST });
  expect(await holds(workers[1], middle(seed))).toBe(false);
  expect(seed).toEqual(kept);
  // The search does find what is there.
  expect(await holds(workers[1], "Zcash_ExpandSeed")).toBe(true);
});

/** Proposes, and ends with no `close` and no `exit`. It prints how many messages each worker had sent. */
const PROGRAM = `
  const [entry, detector, birthday, seed, hasThreads] = process.argv.slice(1);
  if (hasThreads === "false") process.getBuiltinModule = undefined;
  const messages = [];
  process.on("worker", (worker) => {
    const index = messages.push(0) - 1;
    const { emit } = worker;
    worker.emit = (name, ...args) => (name === "message" && messages[index]++, emit.call(worker, name, ...args));
  });
  const { deriveKeys, openWallet } = await import(entry);
  const keys = await deriveKeys(Buffer.from(seed, "hex"), { network: "regtest" });
  const wallet = await openWallet({ keys, birthday: Number(birthday), detector });
  const { amount } = await wallet.propose({ address: await keys.address(), amount: 7n });
  process.on("exit", () => console.log(JSON.stringify({ amount: Number(amount), messages })));
`;

async function runProgram(hasThreads) {
  const seed = randomBytes(32);
  const { where } = await fundedWallet(await sdkWith(), seed);
  const args = [ENTRY, where.detector, where.birthday, seed.toString("hex"), hasThreads];
  const flags = ["--input-type=module", "-e", PROGRAM];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...flags, ...args]);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("Node ends by itself, and does not wait for a proving key that nobody needs", async () => {
  const { amount, messages } = await runProgram(true);
  // The prover said that it had started, and had loaded its module. A third message would be the key's.
  expect([amount, messages.length, messages[2]]).toEqual([7, 3, 2]);
});

test("where there are no workers, the same program runs on its own thread", async () => {
  expect(await runProgram(false)).toEqual({ amount: 7, messages: [] });
});
