// A payment on its way from the mempool to being spendable.

import { demoChain } from "../support/chain.mjs";
import { account, label, whileHeld } from "./account.mjs";
import { equal, includes, rejects } from "./expect.mjs";

const figures = ({ balance }) => [
  balance.unconfirmed,
  balance.confirming,
  balance.spendable,
  balance.total,
];

export const confirming = {
  async "a payment in the mempool is unconfirmed, and goes if it is dropped"(env) {
    const { address, open } = await account(env);
    await demoChain(env).mine();
    const wallet = await open();
    await whileHeld(env, async (chain) => {
      const [kept, dropped] = [await chain.pay(address, 5n), await chain.pay(address, 20n)];
      equal([(await wallet.sync()).events, figures(wallet)], [[], [25n, 0n, 0n, 0n]]);
      await chain.drop(dropped.txid);
      await wallet.sync();
      equal([figures(wallet), wallet.payments, wallet.history.length], [[5n, 0n, 0n, 0n], [], 1]);
      const entry = { txid: kept.txid, received: 5n };
      includes(wallet.history[0], { ...entry, status: "pending", height: 0, confirmations: 0 });

      const height = await chain.mine();
      equal((await wallet.sync()).events.map(label), ["1 payment 5"]);
      equal([figures(wallet), wallet.history.length], [[0n, 0n, 5n, 5n], 1]);
      includes(wallet.history[0], { ...entry, status: "mined", height, confirmations: 1 });
    });
  },

  async "a payment is confirmed once, at the app's depth, and only then can be spent"(env) {
    const [{ address, open }, chain] = [await account(env), demoChain(env)];
    const options = { storage: env.sdk.memoryStorage(), confirmations: { change: 2, others: 3 } };
    const spend = (wallet) => wallet.propose({ address, amount: 1000n });
    await chain.pay(address, 50_000n);
    let wallet = await open(options);
    equal((await wallet.sync()).events.map(label), ["1 payment 50000"]);
    await chain.mine();
    equal([(await wallet.sync()).events, figures(wallet)], [[], [0n, 50_000n, 0n, 50_000n]]);
    await rejects(spend(wallet), "insufficient_funds");
    await wallet.close();

    await chain.mine();
    wallet = await open(options);
    equal((await wallet.sync()).events.map(label), ["2 confirmed 50000"]);
    equal([figures(wallet), wallet.history[0].confirmations], [[0n, 0n, 50_000n, 50_000n], 3]);
    equal((await spend(wallet)).amount, 1000n);
    await chain.mine();
    equal((await wallet.sync()).events, []);
    await wallet.close();

    equal((await (await open()).sync()).events.map(label), ["1 payment 50000"]);
  },
};
