// Wallets that start at a time.

import { demoChain } from "../support/chain.mjs";
import { account, amounts, plainStorage } from "./account.mjs";
import { equal, rejects } from "./expect.mjs";

const HOUR_MS = 3_600_000;
const BLOCK_MS = 25_000;

export const birthdays = {
  async "a wallet born now is saved at once, and keeps that time however late it first syncs"(env) {
    const [{ address, open }, storage] = [await account(env), plainStorage()];
    // It is never closed, as when its app is killed.
    const born = await open({ birthday: "now", storage });
    equal([born.birthday, (await storage.load()).length > 0], [null, true]);
    const earlier = new Date(Date.now() - HOUR_MS);
    for (const birthday of [1, earlier]) {
      const { message } = await rejects(open({ birthday, storage }), "invalid_argument");
      equal(message.includes("rescan"), true);
    }

    const { height } = await demoChain(env).pay(address, 5n);
    const wallet = await open({ birthday: "now", storage });
    equal([amounts(await wallet.sync()), wallet.balance.isFinal], [[5n], true]);
    equal(wallet.birthday >= 1 && wallet.birthday <= height, true);
    for (const birthday of ["now", wallet.birthday])
      equal((await open({ birthday, storage })).birthday, wallet.birthday);
  },

  async "a date becomes a round height before it"(env) {
    const own = { fetch: env.fetch, ...env.unrelated };
    const [chain, { address, open }] = [demoChain(own), await account({ ...env, ...own })];
    const start = Date.now() - 100 * HOUR_MS;
    await chain.setTime(new Date(start));
    await chain.mineEmpty(1500);
    await chain.pay(address, 1n);
    await chain.mineEmpty(700);
    await chain.setTime(null);
    await chain.pay(address, 2n);

    const found = async (birthday, storage) => {
      const wallet = await open({ birthday, storage });
      await wallet.sync();
      await wallet.close();
      return [wallet.birthday, amounts(wallet)];
    };
    equal(await found(new Date(start + 1500 * BLOCK_MS)), [1000, [1n, 2n]]);
    equal(await found("now"), [2000, [2n]]);
    equal(await found(new Date(Date.now() + 1000 * HOUR_MS)), [2000, [2n]]);

    // One that was opened before the first payment, by the clock, and then only today.
    const [storage, { now }] = [plainStorage(), Date];
    Date.now = () => start + 1500 * BLOCK_MS;
    await open({ birthday: "now", storage }).finally(() => (Date.now = now));
    equal(await found("now", storage), [1000, [1n, 2n]]);
  },
};
