// Arguments that are misspelt or of the wrong type.

import { equal, rejects } from "./expect.mjs";

const regtest = { network: "regtest" };

/** Each call fails before any request, with a message that has its words. */
async function refused(calls) {
  for (const [words, call] of calls) {
    const { message } = await rejects(Promise.resolve().then(call), "invalid_argument");
    equal(message.includes(words) ? words : message, words);
  }
}

async function setUp({ sdk, detectorUrl }) {
  const keys = await sdk.deriveKeys(new Uint8Array(32).fill(7), regtest);
  const server = { detector: detectorUrl, fetch: () => Promise.reject(new Error()), retries: 0 };
  const open = (options) => sdk.openWallet({ keys, birthday: 1, ...server, ...options });
  return { sdk, server, open, address: await keys.address(), wallet: await open() };
}

export const badArguments = {
  async "a field that is unknown is named, with the one that was meant"(env) {
    const { sdk, server, open, address, wallet } = await setUp(env);
    const [bytes, payment] = [new Uint8Array(32), { address, amount: 1n }];
    await refused([
      [
        '"download_threshold" in options is unknown: did you mean "downloadThreshold"?',
        () => open({ download_threshold: 0 }),
      ],
      ['"lightwalletd"?', () => open({ lightwallet: server.detector })],
      ['"retries"?', () => open({ retires: 1 })],
      ['"timeoutMs"?', () => open({ timeout: 1 })],
      ['"spendRounds" in options is unknown: the fields are', () => open({ spendRounds: 0 })],
      ["a name in options is unknown", () => open({ ["abandon ".repeat(24)]: 0 })],
      ['"others"?', () => open({ confirmations: { change: 1, other: 1 } })],
      ['"capacity"?', () => open({ digest: { Capacity: 1 } })],
      ['"onProgress"?', () => wallet.sync({ onprogress() {} })],
      ['"intervalMs"?', () => wallet.watch({ interval: 1 })],
      ['"recover" in options', () => wallet.watch({ recover: true })],
      ['"memo"?', () => wallet.propose({ ...payment, memos: "" })],
      ['"decoys"?', () => wallet.propose(payment, { decoy: true })],
      ['"exported"?', () => wallet.sendPczt(bytes, { Exported: bytes })],
      ['"account"?', () => sdk.signPczt(bytes, { seed: bytes, ...regtest, acount: 1 })],
      ['"amount"?', () => sdk.paymentUri({ address, ammount: 1n })],
      ['"network"?', () => sdk.parsePayment(address, { Network: "main" })],
      ['"ironwoodOutputs"?', () => sdk.carrierRequirements("shielded", { ironwoodOutput: 2 })],
      ['"clues"?', () => sdk.carrierRequirements("shielded", {}, { clue: 2 })],
      ['"decoys"?', () => sdk.attachClues(bytes, [], { carrier: "shielded", decoy: true })],
      ['"batch"?', () => sdk.lookUpNames(["a"], { ...server, ...regtest, bach: 1 })],
    ]);
    await wallet.close();
  },

  async "a value of the wrong type is named, and no parser speaks"(env) {
    const { sdk, server, open, address, wallet } = await setUp(env);
    const cut = "🦓".slice(0, 1);
    await refused([
      ["options must be a plain object", () => wallet.sync(() => undefined)],
      ["options must be a plain object", () => wallet.sync([])],
      ["confirmations.others must be", () => open({ confirmations: { change: 1, others: "2" } })],
      ["memo must be well-formed", () => sdk.paymentUri({ address, memo: cut })],
      ["memo must be well-formed", () => wallet.propose({ address, amount: 1n, memo: cut })],
      [
        "otherParameters must be well-formed",
        () => sdk.paymentUri({ address, otherParameters: [["x", cut]] }),
      ],
      ["names must be well-formed", () => sdk.lookUpNames([cut], { ...server, ...regtest })],
      ["carrier must be", () => sdk.carrierRequirements("op_return", {})],
      [
        "marginalFee must be",
        () => sdk.carrierRequirements("shielded", {}, { marginalFee: 1n << 70n }),
      ],
      [
        "a recipient must be",
        () => sdk.attachClues(new Uint8Array(1), new Array(1), { carrier: "shielded" }),
      ],
    ]);
    equal((await sdk.paymentUri({ address, memo: "🦓" })).includes("memo="), true);
    await wallet.close();
  },
};
