// Pays on Zebra with the npm package, once by each carrier, and prints the txids and fees as JSON.
// Arguments: the bytes that the sender's and the recipient's seeds repeat, and the URLs of the node's
// JSON-RPC, the detector and the node's light-wallet server.

import assert from "node:assert/strict";

import { deriveKeys, openWallet } from "../../../../sdk-wasm/dist/index.js";
import { catchUp, rpc } from "../../../conformance/chain.mjs";

const [sender, recipient, rpcUrl, detector, lightwalletd] = process.argv.slice(2);
const env = { fetch, rpcUrl, detectorUrl: detector };
const seedOf = (byte) => new Uint8Array(32).fill(Number(byte));
const keysOf = (byte) => deriveKeys(seedOf(byte), { network: "regtest" });
const open = async (byte, options) =>
  openWallet({ keys: await keysOf(byte), birthday: 1, detector, ...options });
const entryOf = (wallet, txid) => wallet.history.find((entry) => entry.txid === txid);

const address = await (await keysOf(recipient)).address(0);
const rate = BigInt((await rpc(env, "getstandardfee")).standard_fee);
// A wallet that ignored the node would pay 5,000 on regtest.
assert.equal(rate, 1000n);

/** With `lightwalletd` in `servers`, the mempool and broadcasts are that server's, and else the detector's. */
async function pay(carrier, amount, actions, servers) {
  const [from, to] = [await open(sender, servers), await open(recipient, servers)];
  const proposal = await from.propose({ address, amount, memo: carrier }, { carrier });
  assert.deepEqual([proposal.carrier, proposal.clues, proposal.fee], [carrier, 1, actions * rate]);
  const send = () => from.send(proposal, { seed: seedOf(sender) });
  const { txid, isBroadcast } = await send();
  assert.equal(isBroadcast, true);
  const waiting = await rpc(env, "getrawmempool", true);
  assert.deepEqual(Object.keys(waiting), [txid]);
  assert.equal(BigInt(Math.round(waiting[txid].fee * 1e8)), proposal.fee);

  await to.sync();
  assert.deepEqual([to.balance.unconfirmed, entryOf(to, txid).status], [amount, "pending"]);
  const before = to.balance.total;
  assert.deepEqual(await send(), { txid, isBroadcast: true });

  // A block's template may predate the transaction.
  while ((await rpc(env, "getrawmempool")).length > 0) await rpc(env, "generate", 1);
  // The sender has not seen the block, so this too reaches the node.
  assert.deepEqual(await send(), { txid, isBroadcast: true });
  await catchUp(env);
  await Promise.all([from.sync(), to.sync()]);
  assert.deepEqual([to.balance.unconfirmed, to.balance.total], [0n, before + amount]);
  const { status, fee, recipients } = entryOf(from, txid);
  assert.deepEqual([status, fee, recipients[0].address], ["mined", proposal.fee, address]);

  // With no scan, only its clue can find the payment.
  const oblivious = await open(recipient, { ...servers, downloadThreshold: 0 });
  await oblivious.sync({ scan: 0 });
  const found = oblivious.payments.find((payment) => payment.txid === txid);
  assert.deepEqual([found?.amount, found?.memo, oblivious.scannedThrough], [amount, carrier, null]);
  await Promise.all([from, to, oblivious].map((wallet) => wallet.close()));
  return { txid, fee: Number(fee) };
}

const sent = [
  await pay("shielded", 10_000_000n, 3n, {}),
  await pay("opReturn", 20_000_000n, 21n, { lightwalletd }),
];
console.log(JSON.stringify(sent));
