// The npm package with default settings, until its preview ends. It takes run.rs's Task in JSON, and
// prints its Report.

import { readFileSync } from "node:fs";

const { kind, payee, birthday, detector, lightwalletd } = JSON.parse(process.argv[2]);

/** Of every thread, so the compiler's too. */
function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** This thread's CPU time, so that a busy machine does not count. */
const threadMs = () => parseInt(readFileSync("/proc/thread-self/schedstat", "utf8")) / 1e6;

/** Returns a function that stops timing, and gives the longest that a timer had to wait. */
function timeHolds() {
  let [longest, last] = [0, threadMs()];
  function tick() {
    const now = threadMs();
    [longest, last] = [Math.max(longest, now - last), now];
  }
  const timer = setInterval(tick, 1);
  return () => {
    clearInterval(timer);
    tick();
    return longest;
  };
}

const [startCpu, start] = [cpuSeconds(), performance.now()];
const { deriveKeys, openWallet } = await import("../../../../../sdk-wasm/dist/index.js");
const keys = await deriveKeys(new Uint8Array(32).fill(payee.account), { network: "regtest" });
const wallet = await openWallet({ keys, birthday, detector, lightwalletd });

const stopTiming = kind.Wasm.times_holds ? timeHolds() : () => null;
const scan = new AbortController();
let report;
async function onPreview() {
  const { balance, payments } = wallet;
  const notes = await wallet.spendableNotes();
  report = {
    cpu_s: cpuSeconds() - startCpu,
    wall_s: (performance.now() - start) / 1000,
    longest_hold_ms: stopTiming(),
    peak_bytes: 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1],
    balance: { sapling: balance.sapling, orchard: balance.orchard, ironwood: balance.ironwood },
    is_final: balance.isFinal,
    spendable: notes.reduce((sum, note) => sum + note.amount, 0n),
    // The test kit's memo is the amount.
    memos: payments.filter(({ memo, amount }) => memo === String(amount)).length,
  };
  scan.abort();
}
await wallet.sync({ signal: scan.signal, onPreview }).catch((error) => {
  if (error.code !== "aborted") throw error;
});
await wallet.close();
if (!report) {
  stopTiming();
  throw new Error("the sync had no preview");
}
console.log(
  JSON.stringify(report, (_, value) => (typeof value === "bigint" ? Number(value) : value)),
);
