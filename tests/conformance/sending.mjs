// Sends that the chain verifies and mines.

import { demoChain } from "../support/chain.mjs";
import { account, amounts, holdingScan, whileHeld } from "./account.mjs";
import { ADDRESSES } from "./addresses.mjs";
import { rpc } from "./chain.mjs";
import { equal, includes, rejects } from "./expect.mjs";

const regtest = { network: "regtest" };
const figures = ({ balance }) => [balance.total, balance.spendable, balance.pendingChange];
const sends = ({ history }) => history.filter(({ spent }) => spent > 0n);
const payees = (entry) => entry.recipients.map(({ amount, memo }) => [amount, memo]);

export const sending = {
  async "restore from a phrase, receive, send twice before a block, and send everything"(env) {
    const { sdk, detectorUrl: detector, fetch } = env;
    const [phrase, bob] = [await sdk.newPhrase(), await account(env)];
    const birthday = (await rpc(env, "getblockcount")) + 1;
    const restore = async () => {
      const seed = await sdk.seedFromPhrase(phrase);
      const keys = await sdk.deriveKeys(seed, regtest);
      return { seed, keys, wallet: await sdk.openWallet({ keys, birthday, detector, fetch }) };
    };
    const address = await (await restore()).keys.address();
    for (const amount of [400_000n, 600_000n]) await demoChain(env).pay(address, amount);
    const { seed, wallet } = await restore();

    await whileHeld(env, async (chain) => {
      // Both are made before either is sent, so both would take the same note.
      const uri = await sdk.paymentUri({ address: bob.address, amount: 100_000n, memo: "first" });
      const first = await wallet.propose(uri);
      const second = await wallet.propose({
        address: bob.address,
        amount: 200_000n,
        memo: "second",
      });
      const [steps, totals] = [[[], []], []];
      const note = (list) => ({ seed, onProgress: ({ step }) => list.push(step) });
      const stop = wallet.watch({
        intervalMs: 3_600_000,
        onUpdate: () => totals.push(wallet.history.filter(({ fee }) => fee).length),
      });
      const [one, again, two] = await Promise.all([
        wallet.send(first, note(steps[0])),
        wallet.send(first, note(steps[1])),
        wallet.send(second, { seed }),
      ]);
      stop();
      equal([again, one.isBroadcast, two.isBroadcast], [one, true, true]);
      equal(steps, [
        ["syncing", "building", "proving", "saving", "broadcasting"],
        ["broadcasting"],
      ]);
      equal([(await chain.mempool()).sort(), totals.at(-1)], [[one.txid, two.txid].sort(), 2]);
      equal(figures(wallet), [670_000n, 0n, 670_000n]);
      const entry = { txid: one.txid, fee: 15_000n, spent: 400_000n, change: 285_000n };
      const entryOf = () => wallet.history.find(({ txid }) => txid === one.txid);
      includes(entryOf(), { ...entry, status: "pending", height: 0, confirmations: 0 });
      includes(entryOf().recipients[0], { address: bob.address, amount: 100_000n, memo: "first" });
      await rejects(wallet.propose(uri), "insufficient_funds");

      const height = await chain.mine();
      await wallet.sync();
      includes(entryOf(), { ...entry, status: "mined", height, confirmations: 1 });
      equal(figures(wallet), [670_000n, 670_000n, 0n]);
      equal([await wallet.send(first, { seed }), await chain.mempool()], [one, []]);
    });

    const rest = await wallet.propose({ address: bob.address, amount: "max" });
    await wallet.send(rest, { seed });
    await demoChain(env).catchUp();
    await wallet.sync();
    equal([rest.total, figures(wallet), wallet.balance.isFinal], [670_000n, [0n, 0n, 0n], true]);

    // With no scan, only their clues find them.
    const receiver = await bob.open();
    await receiver.sync({ scan: 0 });
    equal(amounts(receiver).sort(), [100_000n, 200_000n, rest.amount]);

    const restored = (await restore()).wallet;
    await restored.sync();
    const story = (holder) => sends(holder).map((entry) => [entry.txid, entry.fee, payees(entry)]);
    equal(
      [story(restored), story(wallet).length, restored.balance],
      [story(wallet), 3, wallet.balance],
    );
    await wallet.close();
  },

  async "a PCZT goes out and comes back, while a scan goes on"(env) {
    const [{ address, seed, named, keys, open }, bob] = [await account(env), await account(env)];
    await demoChain(env).pay(address, 100_000n);
    const [{ fetch, release }, { load, save, append }] = [
      holdingScan(env),
      env.sdk.memoryStorage(),
    ];
    let [writes, mostWrites] = [0, 0];
    const counted =
      (write) =>
      async (...args) => {
        // The scan's blocks come while the send's save is being written.
        if (isSaving) release();
        mostWrites = Math.max(mostWrites, ++writes);
        await new Promise((resolve) => setTimeout(resolve, isSaving ? 300 : 0));
        await write(...args);
        writes--;
      };
    let isSaving = false;
    const options = {
      keys: await env.sdk.deriveKeysFromViewingKey(await keys.viewingKey("full")),
      storage: { load, save: counted(save), append: counted(append) },
      downloadThreshold: 0,
    };
    const wallet = await open({ ...options, fetch });
    const syncing = wallet.sync();
    const proposal = await wallet.propose({ address: bob.address, amount: 30_000n, memo: "cold" });
    const [exported, spare] = [
      await wallet.exportPczt(proposal),
      await wallet.exportPczt(proposal),
    ];
    const other = await wallet.exportPczt(await wallet.propose({ address, amount: 1n }));
    const sign = (pczt) => env.sdk.signPczt(pczt, { seed, ...named });
    const signed = await sign(exported);
    equal([wallet.scannedThrough, figures(wallet)], [null, [100_000n, 100_000n, 0n]]);

    await whileHeld(env, async (chain) => {
      const onProgress = ({ step }) => (isSaving = step === "saving");
      const sent = await wallet.sendPczt(signed, { onProgress });
      await syncing;
      equal([await chain.mempool(), mostWrites], [[sent.txid], 1]);
      equal([figures(wallet), wallet.balance.isFinal], [[55_000n, 0n, 55_000n], true]);

      // As after a crash, and with no server.
      const offline = () => Promise.reject(new Error("offline"));
      const reborn = await open({ ...options, fetch: offline, retries: 0 });
      equal([figures(reborn), sends(reborn)], [figures(wallet), sends(wallet)]);
      equal(await reborn.sendPczt(signed, { exported }), { ...sent, isBroadcast: false });
      equal(await wallet.sendPczt(await sign(spare)), sent);
      const steps = [];
      const late = wallet.sendPczt(await sign(other), {
        onProgress: ({ step }) => steps.push(step),
      });
      await rejects(late, "proposal_outdated");
      equal(steps.includes("proving"), false);
    });
    const receiver = await bob.open();
    includes((await receiver.sync({ scan: 0 })).payments[0], { amount: 30_000n, memo: "cold" });
  },

  async "Sapling notes are spent, and Sapling is paid, with the app's parameters"(env) {
    const { keys, seed, open } = await account(env);
    const chain = demoChain(env);
    // About half of the indices have a Sapling receiver.
    for (let index = 0, isPaid = false; !isPaid && index < 64; index++) {
      const paying = chain.pay(await keys.address(index), 100_000n, { pool: "sapling" });
      isPaid = await paying.catch(() => false);
    }
    const request = { address: ADDRESSES.sapling, amount: 30_000n };
    const sizes = { "sapling-spend.params": 47_958_396, "sapling-output.params": 3_592_860 };
    const fooled = await open({ saplingParameters: async (name) => new Uint8Array(sizes[name]) });
    const forged = await rejects(
      fooled.send(await fooled.propose(request), { seed }),
      "sapling_parameters",
    );
    equal(/must be a file of/.test(forged.message), false);

    const wallet = await open({ saplingParameters: env.saplingUrl });
    const proposal = await wallet.propose(request);
    const { txid } = await wallet.send(proposal, { seed });
    await chain.catchUp();
    await wallet.sync();
    includes(wallet.history.at(-1), { txid, status: "mined", fee: proposal.fee });
    includes(wallet.balance, {
      sapling: 70_000n - proposal.fee,
      spendable: 70_000n - proposal.fee,
    });
  },
};
