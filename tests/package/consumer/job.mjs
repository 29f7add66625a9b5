// The main job, as a wallet developer writes it. It uses only what every platform has.

const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (hex, Bytes) => Bytes.from(hex.match(/../g), (pair) => parseInt(pair, 16));

/**
 * Receives a payment with a clue and one without, signs a payment of its own, and returns what was seen as
 * plain JSON. `keysFrom` is the copy of the package that derives the keys, `Bytes` makes the arrays that go
 * in, and `fetch` is for platforms with none.
 */
export async function mainJob(sdk, order, { keysFrom = sdk, Bytes = Uint8Array, fetch } = {}) {
  const request = async (url, init) => (await (fetch ?? globalThis.fetch)(url, init)).json();
  async function rpc(method, ...params) {
    const { result, error } = await request(order.rpcUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 0, method, params }),
    });
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  const keys = await keysFrom.deriveKeys(fromHex(order.seed, Bytes), { network: "regtest" });
  const address = await keys.address();
  const uri = await sdk.paymentUri({ address, amount: BigInt(order.amount), memo: order.memo });
  const [svg, png] = [await sdk.qrSvg(uri), await sdk.qrPng(uri)];

  const birthday = (await rpc("getblockcount")) + 1;
  const [asked] = (await sdk.parsePayment(uri)).payments;
  const draft = fromHex((await rpc("demo_draft", { uri, carrier: "shielded" })).pczt, Bytes);
  const pczt = await sdk.attachClues(draft, [asked.address], { carrier: "shielded" });
  const mined = await rpc("demo_sendUnproved", toHex(pczt));
  const plainUri = await sdk.paymentUri({ address, amount: 5n, memo: "no clue" });
  const plainDraft = await rpc("demo_draft", { uri: plainUri, carrier: "none" });
  const plain = await rpc("demo_sendUnproved", plainDraft.pczt);
  while ((await request(`${order.detectorUrl}/v1/status`)).tip_height < plain.height) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }

  const detector = order.detectorUrl;
  const wallet = await sdk.openWallet({ keys, birthday, detector, fetch, downloadThreshold: 0 });
  const phases = new Set();
  const { payments } = await wallet.sync({ onProgress: ({ phase }) => phases.add(phase) });
  const { total, isFinal } = wallet.balance;
  const proposal = await wallet.propose({ address, amount: 1n });
  const account = { seed: fromHex(order.seed, Bytes), network: "regtest" };
  const signed = await sdk.signPczt(await wallet.exportPczt(proposal), account);
  await wallet.close();
  keys.dispose();

  return {
    uri,
    svg,
    png: toHex(png),
    txid: mined.txid,
    plainTxid: plain.txid,
    balance: { total: String(total), isFinal },
    phases: [...phases],
    proposal: { clues: proposal.clues, hasFee: proposal.fee > 0n },
    signed: {
      magic: String.fromCharCode(...signed.subarray(0, 4)),
      isOurs: signed instanceof Uint8Array,
    },
    payments: payments.map(({ txid, amount, memo }) => ({ txid, amount: String(amount), memo })),
  };
}
