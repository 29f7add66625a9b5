// Syncing on a clock.

import { demoChain } from "../support/chain.mjs";
import { account, amounts } from "./account.mjs";
import { pause, until } from "./chain.mjs";
import { equal, rejects } from "./expect.mjs";

const isStart = (url) => url.endsWith("/v1/status");

export const watching = {
  async "a watch finds payments, outlives a failure, and ends when it is stopped"(env) {
    const [{ address, open }, chain] = [await account(env), demoChain(env)];
    await chain.pay(address, 1n);
    let [isOffline, requests, updates] = [false, 0, 0];
    const fetch = (url, init) => {
      requests++;
      return isOffline ? Promise.reject(new Error("offline")) : env.fetch(url, init);
    };
    const [wallet, found, errors] = [await open({ fetch, retries: 0 }), [], []];
    const stop = wallet.watch({
      intervalMs: 30,
      onUpdate: () => updates++,
      onSync: (result) => found.push(...amounts(result)),
      onError: (error) => errors.push(error.code),
    });
    equal(wallet.isSyncing, true);
    await until(() => found.length === 1);
    isOffline = true;
    await until(() => errors.length > 1);
    await chain.pay(address, 2n);
    isOffline = false;
    await until(() => found.length === 2);
    equal([found, [...new Set(errors)], updates > 3], [[1n, 2n], ["detector_unavailable"], true]);

    await until(() => wallet.isSyncing);
    stop();
    await until(() => !wallet.isSyncing);
    const before = [requests, errors.length];
    await pause(150);
    equal([requests, errors.length], before);
    await wallet.close();
  },

  async "a slow sync skips ticks and a stuck listener none, and neither moves the clock"(env) {
    const { address, open } = await account(env);
    await demoChain(env).pay(address, 1n);
    const [intervalMs, starts] = [1000, []];
    const fetch = async (url, init) => {
      if (isStart(url) && starts.push(Date.now()) === 1) await pause(1.4 * intervalMs);
      return env.fetch(url, init);
    };
    const wallet = await open({ fetch });
    wallet.subscribe(() => new Promise(() => undefined));
    const began = Date.now();
    wallet.watch({ intervalMs });
    await until(() => starts.length === 4);
    await wallet.close();

    // Each of the later ones is in its own interval, and near the start of it. A busy machine can delay one.
    const ticks = starts.slice(1).map((time) => (time - began + 20) / intervalMs);
    const onTime = ticks.filter((tick) => tick % 1 < 0.3);
    equal([ticks[0] >= 2, new Set(ticks.map(Math.floor)).size, onTime.length > 1], [true, 3, true]);
  },

  async "closing ends a watch with no error, and bad options start none"(env) {
    const { open } = await account(env);
    let [requests, errors] = [0, 0];
    const wallet = await open({ fetch: () => (requests++, new Promise(() => undefined)) });
    const watch = async (options) => wallet.watch(options);
    for (const options of [
      { intervalMs: 0 },
      { onSync: 1 },
      { onUpdate: "" },
      { scan: -1 },
      25_000,
    ])
      await rejects(watch(options), "invalid_argument");
    equal(wallet.isSyncing, false);

    wallet.watch({ intervalMs: 10, onError: () => errors++ });
    await until(() => requests === 1);
    await wallet.close();
    await pause(100);
    equal([requests, errors, wallet.isSyncing], [1, 0, false]);
    await rejects(watch(), "disposed");
  },
};
