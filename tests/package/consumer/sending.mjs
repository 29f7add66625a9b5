// Restores a wallet from its phrase, sends twice before a block, and then sends all that is left. With the
// argument "address" it only prints where to fund that wallet. It closes nothing, and must still end.

import { existsSync, readFileSync } from "node:fs";

import { deriveKeys, newPhrase, openWallet, paymentUri, seedFromPhrase } from "zcash-omr";

import { demoChain } from "./chain.mjs";

const order = JSON.parse(process.env.ORDER);
const keysOf = (seed) => deriveKeys(seed, { network: "regtest" });

/** This thread's CPU time, so that a busy machine does not count. Off Linux, the clock's time. */
function threadMs() {
  const stat = "/proc/thread-self/schedstat";
  return existsSync(stat) ? parseInt(readFileSync(stat, "utf8")) / 1e6 : performance.now();
}

/** Returns a function that gives the longest that a timer has had to wait. */
function timeHolds() {
  let [longest, last] = [0, threadMs()];
  function tick() {
    const now = threadMs();
    [longest, last] = [Math.max(longest, now - last), now];
    return Math.round(longest);
  }
  setInterval(tick, 5).unref();
  return tick;
}

async function spendEverything() {
  const chain = demoChain(order);
  await chain("demo_holdMining");
  const longestHoldMs = timeHolds();
  let workers = 0;
  process.on("worker", () => workers++);

  const seed = await seedFromPhrase(order.phrase);
  const where = { birthday: 1, detector: order.detectorUrl };
  const wallet = await openWallet({ keys: await keysOf(seed), ...where });
  await wallet.sync();
  const restored = Number(wallet.balance.total);
  const payeeKeys = await keysOf(await seedFromPhrase(await newPhrase()));
  const address = await payeeKeys.address();

  const sends = [];
  async function send(proposal, memo, onProgress) {
    const result = await wallet.send(proposal, { seed, onProgress });
    sends.push({ ...result, amount: Number(proposal.amount), fee: Number(proposal.fee), memo });
  }

  // The second is proposed, and the wallet syncs, while the first is being proved.
  const whileProving = [];
  let second;
  async function meanwhile() {
    await wallet.sync();
    whileProving.push("synced");
    const proposal = await wallet.propose({ address, amount: 50_000n, memo: "second" });
    whileProving.push("proposed");
    return proposal;
  }
  const scanned = await paymentUri({ address, amount: 100_000n, memo: "first" });
  await send(await wallet.propose(scanned), "first", ({ step }) => {
    if (step === "proving") second = meanwhile();
    if (step === "saving") whileProving.push("proved");
  });
  await send(await second, "second");
  const statusesBeforeBlock = wallet.history.slice(-2).map(({ status }) => status);

  await chain("demo_resumeMining");
  await wallet.sync();
  await send(await wallet.propose({ address, amount: "max", memo: "all" }), "all");
  await chain("generate", 1);
  await wallet.sync();

  const payee = await openWallet({ keys: payeeKeys, ...where, downloadThreshold: 0 });
  const { payments } = await payee.sync({ scan: 0 });
  return {
    restored,
    sends,
    statusesBeforeBlock,
    whileProving,
    left: Number(wallet.balance.total),
    received: payments.map(({ txid, amount, memo }) => ({ txid, amount: Number(amount), memo })),
    workers,
    longestHoldMs: longestHoldMs(),
  };
}

async function addressToFund() {
  return { address: await (await keysOf(await seedFromPhrase(order.phrase))).address() };
}

const task = process.argv[2] === "address" ? addressToFund : spendEverything;
console.log(JSON.stringify(await task()));
