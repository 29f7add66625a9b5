// Birthdays that are times, and first syncs that fail.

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

    const { height } = await demoChain(env).pay(address, 5n);
    const wallet = await open({ birthday: "now", storage });
    equal([amounts(await wallet.sync()), wallet.balance.isFinal], [[5n], true]);
    equal(wallet.birthday >= 1 && wallet.birthday <= height, true);
    for (const birthday of ["now", wallet.birthday])
      equal((await open({ birthday, storage })).birthday, wallet.birthday);
  },

  async "a birthday that is yet to come is named, and the corrected one syncs"(env) {
    const { address, birthday, open } = await account(env);
    await demoChain(env).pay(address, 5n);
    for (const right of [birthday, new Date(Date.now() - HOUR_MS)]) {
      const storage = env.sdk.memoryStorage();
      const mistaken = await open({ birthday: 20_261_229, storage });
      const { message } = await rejects(mistaken.sync(), "birthday_too_late");
      equal(message.includes("the birthday, height 20261229"), true);
      await mistaken.close();

      const restarted = await open({ birthday: "now", storage });
      await rejects(restarted.sync(), "birthday_too_late");
      await restarted.close();

      const wallet = await open({ birthday: right, storage });
      equal([amounts(await wallet.sync()), wallet.balance.isFinal], [[5n], true]);
      await wallet.close();
    }
    await rejects(open({ birthday: new Date(Date.now() + 25 * HOUR_MS) }), "birthday_too_late");
    for (const time of [Date.now(), Math.floor(Date.now() / 1000)]) {
      const { message } = await rejects(open({ birthday: time }), "invalid_argument");
      equal(message.startsWith("birthday must be a Date"), true);
    }
  },

  async "a date ahead of the clock is not saved, and does not keep a synced wallet shut"(env) {
    const [{ address, birthday, open }, storage] = [await account(env), plainStorage()];
    const ahead = new Date(Date.now() + 48 * HOUR_MS);
    const { message } = await rejects(open({ birthday: ahead, storage }), "birthday_too_late");
    equal([message.includes("check the clock"), Boolean(await storage.load())], [true, false]);

    await demoChain(env).pay(address, 5n);
    await (await open({ storage })).sync();
    const wallet = await open({ birthday: ahead, storage });
    equal([amounts(wallet), wallet.birthday], [[5n], birthday]);
  },

  async "a first sync that failed blocks nothing, and one that covered blocks is kept"(env) {
    const { address, birthday, open, seed } = await account(env);
    await demoChain(env).pay(address, 5n);
    const keys = await env.sdk.deriveKeys(seed, { network: "main" });
    const fetch = () => Promise.reject(new Error("offline"));
    for (const [code, mistake] of [
      ["wrong_network", { keys, trustDetector: true }],
      ["detector_unavailable", { birthday: 1, fetch, retries: 0 }],
      ["detector_unavailable", { birthday: "now", fetch, retries: 0 }],
      ["stale", { birthday: birthday + 300 }],
    ]) {
      const storage = env.sdk.memoryStorage();
      const mistaken = await open({ ...mistake, storage });
      await rejects(mistaken.sync(), code);
      await mistaken.close();

      const wallet = await open({ storage });
      equal([amounts(await wallet.sync()), wallet.birthday], [[5n], birthday]);
      await wallet.close();
      await rejects(open({ keys, trustDetector: true, storage }), "invalid_state");
      const later = await open({ birthday: birthday + 1, storage });
      equal([amounts(later), later.birthday], [[5n], birthday]);
      await later.close();
    }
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
    equal(await found(new Date(Date.now() + HOUR_MS)), [2000, [2n]]);

    // One that was opened before the first payment, by the clock, and then only today.
    const [storage, { now }] = [plainStorage(), Date];
    Date.now = () => start + 1500 * BLOCK_MS;
    await open({ birthday: "now", storage }).finally(() => (Date.now = now));
    equal(await found("now", storage), [1000, [1n, 2n]]);
  },
};
