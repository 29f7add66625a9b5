// Listeners, and the app's other callbacks.

import { account, amounts, label, plainStorage } from "./account.mjs";
import { catchUp, pause, pay, rpc } from "./chain.mjs";
import { equal, rejects } from "./expect.mjs";

export const events = {
  async "a late listener hears of payments, overflow and reorgs, and a restart repeats none"(env) {
    const [{ address, open }, storage] = [await account(env), env.sdk.memoryStorage()];
    await pay(env, address, 1n);
    const { height } = await pay(env, address, 2n);
    let wallet = await open({ storage, downloadThreshold: 0, batch: 1 });
    await wallet.sync({ scan: 0 });
    equal(
      wallet.gaps.map((gap) => gap.pendingRows),
      [1],
    );
    await wallet.close();
    await rejects(wallet.sync(), "disposed");

    wallet = await open({ storage });
    const heard = [[], []];
    wallet.subscribe((event) => heard[0].push(label(event)));
    await wallet.sync({ scan: 0, recover: true });
    await rpc(env, "invalidateblock", await rpc(env, "getblockhash", height));
    await rpc(env, "generate", 2);
    await catchUp(env);
    wallet.subscribe((event) => heard[1].push(label(event)));
    await wallet.sync();
    const all = ["1 payment 2", "2 overflow 1", "3 payment 1", "4 reorg 1"];
    equal([heard, amounts(wallet), wallet.gaps], [[all, all], [1n], []]);
    await wallet.close();

    wallet = await open({ storage });
    wallet.subscribe((event) => heard[0].push(label(event)));
    await wallet.sync();
    equal([heard[0], amounts(wallet)], [all, [1n]]);
  },

  async "a failing listener gets its event again, and one may call the wallet"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    const wallet = await open();
    let calls = 0;
    wallet.subscribe(async () => {
      if (++calls === 1) throw new Error("the app's database is locked");
      await wallet.sync();
    });
    await rejects(wallet.sync(), "listener_failed");
    equal(calls, 1);
    await Promise.all([wallet.sync(), wallet.sync()]);
    while (calls < 2) await pause(5);
    await wallet.close();
    equal([calls, amounts(wallet)], [2, [1n]]);
  },

  async "a listener that is stuck holds up no request, and the sync's result waits for it"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    await pay(env, address, 2n);
    const wallet = await open({ downloadThreshold: 0, batch: 1 });
    let [release, settled] = [undefined, false];
    const [stuck, heard] = [new Promise((resolve) => (release = resolve)), []];
    wallet.subscribe((event) => (heard.push([event.type, wallet.isSyncing]), stuck));
    // A scan with a limit may not fill the preview's gap, so that is an event in mid-sync.
    const syncing = wallet.sync({ scan: 1 }).finally(() => (settled = true));
    while (wallet.isSyncing) await pause(5);
    await pause(20);
    equal([heard, wallet.balance.total, settled], [[["overflow", true]], 3n, false]);
    release();
    await syncing;
    equal(
      heard.map(([type]) => type),
      ["overflow", "payment", "payment"],
    );
  },

  async "handling an event changes neither the number nor the sizes of a sync's saves"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    await pay(env, address, 2n);
    const savesBeforeLastRequest = async (listener) => {
      const [sizes, { load, save }] = [[], plainStorage()];
      const storage = { load, save: (state) => (sizes.push(state.length), save(state)) };
      let before;
      const fetch = (url, init) => ((before = [...sizes]), env.fetch(url, init));
      const wallet = await open({ storage, fetch, downloadThreshold: 0, batch: 1 });
      if (listener) wallet.subscribe(listener);
      await wallet.sync({ scan: 1 });
      return before;
    };
    const unheard = await savesBeforeLastRequest();
    const heard = [];
    equal(await savesBeforeLastRequest(({ type }) => heard.push(type)), unheard);
    equal([heard[0], unheard.length > 0], ["overflow", true]);
  },

  async "a callback that throws ends the sync, and the next one goes on"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    let wallet;
    for (const name of ["onProgress", "onUpdate", "onPreview"]) {
      wallet = await open();
      await rejects(wallet.sync({ [name]: true }), "invalid_argument");
      const fail = () => {
        throw new Error("no screen");
      };
      const error = await rejects(wallet.sync({ [name]: fail, scan: 1 }), "listener_failed");
      equal([error.message, wallet.isSyncing], [`${name} failed: no screen`, false]);
    }
    await wallet.sync();
    equal(wallet.balance.total, 1n);
  },
};
