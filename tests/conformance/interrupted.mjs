// Sends that are cut off, refused, reorganised or left to expire.

import { account, amounts, funded, plainStorage, whileHeld } from "./account.mjs";
import { equal, rejects } from "./expect.mjs";

const NOTE = 100_000n;
/** What a payment of 30,000 with its clue leaves. */
const CHANGE = 55_000n;
const UNSENT = [NOTE, NOTE, 0n];
const PENDING = [CHANGE, 0n, CHANGE];
const MINED = [CHANGE, CHANGE, 0n];

const isBroadcast = (url) => url.endsWith("SendTransaction");
const offline = () => Promise.reject(new Error("offline"));

/** The balance, and each send's status. */
const state = ({ balance, history }) => [
  [balance.total, balance.spendable, balance.pendingChange],
  history.filter(({ spent }) => spent > 0n).map(({ status }) => status),
];

/** A node's answer that it will never take a transaction. */
async function refusal() {
  const ascii = (text) => Array.from(text, (c) => c.charCodeAt(0));
  const frame = (flag, bytes) => [flag, 0, 0, 0, bytes.length, ...bytes];
  const words = ascii("transaction did not pass consensus validation");
  const body = [
    ...frame(0, [0x08, 1, 0x12, words.length, ...words]),
    ...frame(0x80, ascii("grpc-status:0\r\n")),
  ];
  return { status: 200, arrayBuffer: async () => Uint8Array.from(body).buffer };
}

async function received(bob) {
  const wallet = await bob.open();
  await wallet.sync();
  return amounts(wallet);
}

export const interrupted = {
  async "a wallet killed at each step of a send pays once, through a reorg too"(env) {
    const [bob, { load, save, append }, copies] = [await account(env), env.sdk.memoryStorage(), []];
    // What a kill would leave: the storage at each step, and with each write cut off or just made.
    const keep = (name) => isSending && copies.push([name, load()]);
    const watched =
      (write) =>
      async (...args) => {
        keep("writing");
        await write(...args);
        keep("written");
      };
    const storage = { load, save: watched(save), append: watched(append) };
    const fetch = (url, init) => (isBroadcast(url) ? offline() : env.fetch(url, init));
    let isSending = false;
    const { wallet, seed, open } = await funded(env, [NOTE], { storage, fetch, retries: 0 });
    const proposal = await wallet.propose({ address: bob.address, amount: 30_000n });

    await whileHeld(env, async (chain) => {
      isSending = true;
      const sent = await wallet.send(proposal, { seed, onProgress: ({ step }) => keep(step) });
      isSending = false;
      equal(
        [sent.isBroadcast, state(wallet), await chain.mempool()],
        [false, [PENDING, ["pending"]], []],
      );
      const names = copies.map(([name]) => name);
      equal(names.slice(-6), [
        "building",
        "proving",
        "saving",
        "writing",
        "written",
        "broadcasting",
      ]);

      let reborn;
      for (const [index, [name, copy]] of copies.entries()) {
        const isSaved = index >= copies.length - 2;
        const expected = [name, isSaved ? [PENDING, ["pending"]] : [UNSENT, []]];
        reborn = await open({ storage: plainStorage(await copy) });
        equal([name, state(reborn)], expected);
        await reborn.sync();
        equal(
          [[name, state(reborn)], await chain.mempool()],
          [expected, isSaved ? [sent.txid] : []],
        );
        await chain.drop(sent.txid);
      }
      equal(await reborn.send(proposal, { seed }), { txid: sent.txid, isBroadcast: true });
      await chain.mine();
      await reborn.sync();
      equal([state(reborn), await received(bob)], [[MINED, ["mined"]], [30_000n]]);

      await chain.reorg(1, "drop");
      await reborn.sync();
      equal([state(reborn), await chain.mempool()], [[PENDING, ["pending"]], [sent.txid]]);
      equal(await received(bob), []);
      await chain.mine();
      for (const holder of [reborn, wallet]) {
        await holder.sync();
        equal([state(holder), holder.history.at(-1).txid], [[MINED, ["mined"]], sent.txid]);
      }
      equal(await received(bob), [30_000n]);
    });
  },

  async "a lost reply is no failure, and an expired send frees its notes for another try"(env) {
    const [bob, controller] = [await account(env), new AbortController()];
    // The node takes it, and the second try meets one that sees a double spend.
    const faults = [(url, init) => env.fetch(url, init).then(offline), refusal];
    const fetch = (url, init) => ((isBroadcast(url) && faults.shift()) || env.fetch)(url, init);
    const { wallet, seed } = await funded(env, [NOTE], { fetch });
    const proposal = await wallet.propose({ address: bob.address, amount: 30_000n });

    await whileHeld(env, async (chain) => {
      const lost = await wallet.send(proposal, { seed });
      equal([lost.isBroadcast, faults, await chain.mempool()], [false, [], [lost.txid]]);
      equal(state(wallet), [PENDING, ["pending"]]);

      const { expiryHeight } = wallet.history.at(-1);
      await chain.mineEmpty(expiryHeight - 1 - (await chain.rpc("getblockcount")));
      await wallet.sync();
      equal(state(wallet), [PENDING, ["pending"]]);
      await chain.mineEmpty(1);
      await wallet.sync();
      equal([state(wallet), await chain.mempool()], [[UNSENT, ["expired"]], []]);

      // It is too late to abort this one.
      const onProgress = ({ step }) => step === "broadcasting" && controller.abort();
      const again = await wallet.send(proposal, { seed, signal: controller.signal, onProgress });
      equal([again.isBroadcast, again.txid === lost.txid], [false, false]);
      await wallet.sync();
      await chain.mine();
      await wallet.sync();
      equal([state(wallet), await received(bob)], [[MINED, ["mined", "expired"]], [30_000n]]);
    });
  },

  async "a send that is aborted in its proof, cannot be saved or is refused at once fails and pays nothing"(
    env,
  ) {
    const [bob, { load, save }] = [await account(env), plainStorage()];
    let [isFaulty, broadcasts] = [false, 0];
    const faultySave = async (bytes) => {
      // The worst kind of failure: the bytes are stored all the same.
      await save(bytes);
      if (isFaulty) throw new Error("the disk is full");
    };
    const fetch = (url, init) =>
      isBroadcast(url) ? (broadcasts++, refusal()) : env.fetch(url, init);
    const options = { storage: { load, save: faultySave }, fetch };
    const { wallet, seed, open } = await funded(env, [NOTE], options);
    const proposal = await wallet.propose({ address: bob.address, amount: 30_000n });
    const expectNothingSent = async (tries) => {
      for (const holder of [await open({ storage: plainStorage(await load()), fetch }), wallet]) {
        equal(state(holder), [UNSENT, []]);
        await holder.sync();
        equal([state(holder), broadcasts], [[UNSENT, []], tries]);
      }
    };

    const controller = new AbortController();
    const abortSoon = ({ step }) => step === "proving" && setTimeout(() => controller.abort(), 50);
    await rejects(
      wallet.send(proposal, { seed, signal: controller.signal, onProgress: abortSoon }),
      "aborted",
    );
    await expectNothingSent(0);

    const onProgress = ({ step }) => (isFaulty = step === "saving");
    await rejects(wallet.send(proposal, { seed, onProgress }), "storage_failed");
    isFaulty = false;
    await expectNothingSent(0);
    await rejects(wallet.send(proposal, { seed }), "transaction_refused");
    await expectNothingSent(1);
  },
};
