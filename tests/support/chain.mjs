// Drives a demo chain. It needs only `fetch`, so it also runs in a page and in the JSI host.

import { catchUp, rpc } from "../conformance/chain.mjs";

/**
 * The calls of the chain at `rpcUrl`. Each that can mine returns only when the detectors at `detectorUrl`
 * and `secondUrl` have the new tip.
 */
export function demoChain({ rpcUrl, detectorUrl, secondUrl, fetch = globalThis.fetch }) {
  const env = { rpcUrl, detectorUrl, secondUrl, fetch };
  const call = (method, ...params) => rpc(env, method, ...params);
  async function change(method, ...params) {
    const result = await call(method, ...params);
    await catchUp(env);
    return result;
  }
  return {
    rpc: call,
    catchUp: () => catchUp(env),
    /** Pays from the faucet, and gives `{ txid, height }`. While mining is held, `height` is null. */
    pay: (address, amount, options) =>
      change("demo_pay", { address, amount: Number(amount), ...options }),
    holdMining: () => call("demo_holdMining"),
    resumeMining: () => change("demo_resumeMining"),
    /** Mines the mempool, even while mining is held, and gives the new height. */
    async mine(blocks = 1) {
      await change("generate", blocks);
      return call("getblockcount");
    },
    mineEmpty: (blocks) => change("demo_mineEmpty", blocks),
    mempool: () => call("getrawmempool"),
    drop: (txid) => call("demo_dropTransaction", txid),
    /** Mines empty blocks through the last that could have held a transaction of the mempool. */
    async expire(txid) {
      const last = await call("demo_expiryHeight", txid);
      return change("demo_mineEmpty", last - (await call("getblockcount")));
    },
    /** Replaces the last `depth` blocks. Their transactions go to the "mempool", or "drop" out. */
    reorg: (depth, orphans) => change("demo_reorg", depth, orphans),
    /** Dates the next blocks from `date` on, or with null by the clock. */
    setTime: (date) => call("demo_setTime", date && Math.floor(date.getTime() / 1000)),
    /** A detector reads the fee again for each new block, so this mines one. */
    async setStandardFee(zatoshis) {
      await call("demo_setStandardFee", zatoshis === null ? null : Number(zatoshis));
      await change("demo_mineEmpty", 1);
    },
  };
}
