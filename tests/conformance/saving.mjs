// What outlasts a wallet, and a sync that fails.

import { account, amounts, label, plainStorage } from "./account.mjs";
import { pause, pay, statusOf } from "./chain.mjs";
import { equal, rejects, unhex } from "./expect.mjs";

const shown = (wallet) => [wallet.payments, wallet.balance, wallet.history, wallet.scannedThrough];

export const saving = {
  async "a wallet killed at any request or write loses nothing and counts nothing twice"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    await pay(env, address, 2n, { carrier: "none" });
    for (let fatal = 1, finished = false; !finished; fatal++) {
      const [storage, heard] = [env.sdk.memoryStorage(), new Map()];
      let steps = 0;
      let die;
      const death = new Promise((resolve) => (die = resolve));
      const listener = (event) => void (steps < fatal && heard.set(event.id, event.payment.amount));
      const mortal =
        (work) =>
        (...args) =>
          ++steps < fatal ? work(...args) : new Promise(die.bind(null, false));
      const doomed = await open({
        fetch: mortal(env.fetch),
        storage: { load: storage.load, save: mortal(storage.save), append: mortal(storage.append) },
      });
      doomed.subscribe(listener);
      finished = await Promise.race([
        // With a limit, the scan has a preview before it.
        doomed.sync({ scan: 1 }).then(
          () => true,
          () => false,
        ),
        death,
      ]);
      void doomed.close().catch(() => undefined);

      const reborn = await open({ storage });
      const again = [];
      reborn.subscribe(
        (event) => void (again.push(event.id), heard.set(event.id, event.payment.amount)),
      );
      await reborn.sync();
      equal(
        [[...heard], amounts(reborn), reborn.balance.spendable, new Set(again).size],
        [
          [
            [1, 1n],
            [2, 2n],
          ],
          [1n, 2n],
          3n,
          again.length,
        ],
      );
      if (finished) equal([again, fatal > 6], [[], true]);
    }
  },

  async "a plain { load, save } keeps a wallet, and an idle close writes nothing"(env) {
    const [{ address, open }, storage] = [await account(env), plainStorage()];
    const wallet = await open({ storage });
    for (const amount of [1n, 2n]) {
      await pay(env, address, amount, { memo: `memo ${amount}` });
      await wallet.sync();
    }
    const saved = await storage.load();
    const again = await open({ storage });
    equal([amounts(again), shown(again)], [[1n, 2n], shown(wallet)]);
    await again.close();
    equal((await storage.load()) === saved, true);
  },

  async "a second wallet on a storage is told that it is in use"(env) {
    const [{ open }, storage] = [await account(env), env.sdk.memoryStorage()];
    const first = await open({ storage });
    await rejects(open({ storage }), "storage_in_use");
    await first.close();
    await (await open({ storage })).close();
  },

  async "nothing shows while the storage fails, and it all does once that works"(env) {
    const [{ address, open }, { load, save, append }] = [
      await account(env),
      env.sdk.memoryStorage(),
    ];
    let full = false;
    const unlessFull =
      (write) =>
      async (...args) => {
        if (full) throw new Error("the disk is full");
        await write(...args);
      };
    const storage = { load, save: unlessFull(save), append: unlessFull(append) };
    const [wallet, heard] = [await open({ storage }), []];
    wallet.subscribe((event) => heard.push(label(event)));
    await pay(env, address, 1n);
    await wallet.sync();
    await pay(env, address, 2n);
    full = true;
    await rejects(wallet.sync(), "storage_failed");
    equal([heard, amounts(wallet)], [["1 payment 1"], [1n]]);
    full = false;
    await wallet.sync();
    equal(
      [heard, amounts(wallet)],
      [
        ["1 payment 1", "2 payment 2"],
        [1n, 2n],
      ],
    );
    equal(shown(await open({ storage })), shown(wallet));
  },

  async "a sync that fails shows and saves what it had scanned"(env) {
    const [{ address, open }, storage] = [await account(env), plainStorage()];
    await pay(env, address, 5n, { carrier: "none", memo: "late" });
    const fetch = (url, init) =>
      url.includes("fetch-details") ? Promise.reject(new Error("offline")) : env.fetch(url, init);
    const wallet = await open({ storage, fetch, retries: 0, downloadThreshold: 1 });
    await rejects(wallet.sync(), "detector_unavailable");
    equal([wallet.balance.total, wallet.payments[0].hasDetails], [5n, false]);

    const again = await open({ storage });
    equal(shown(again), shown(wallet));
    const { payments } = await again.sync();
    equal(
      payments.map(({ amount, memo }) => [amount, memo]),
      [[5n, "late"]],
    );
  },

  async "a sync that fails tells the listeners what it had found"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    // The preview brings the memo, and the request for memos after the scan fails.
    let hasScanned = false;
    const fetch = (url, init) => {
      hasScanned ||= url.includes("GetBlockRange");
      const fails = hasScanned && url.includes("/details");
      return fails ? Promise.reject(new Error("offline")) : env.fetch(url, init);
    };
    const [wallet, heard] = [await open({ fetch, retries: 0 }), []];
    wallet.subscribe((event) => heard.push(label(event)));
    await rejects(wallet.sync({ scan: 1 }), "detector_unavailable");
    equal(heard, ["1 payment 1"]);
  },

  async "a state of format 1 opens as it was, and its scan repeats no event"(env) {
    const { state, detectorUrl } = env.format1;
    while ((await statusOf(env, detectorUrl)).tip_height !== 6) await pause(20);
    const keys = await env.sdk.deriveKeys(new Uint8Array(32).fill(1), { network: "regtest" });
    const storage = plainStorage(unhex(state));
    const open = () =>
      env.sdk.openWallet({ keys, birthday: 2, detector: detectorUrl, fetch: env.fetch, storage });
    const wallet = await open();
    equal(
      wallet.payments.map(({ pool, amount, memo, isScanned }) => [pool, amount, memo, isScanned]),
      [
        ["ironwood", 1n, "1", false],
        ["sapling", 3n, "3", false],
        ["sapling", 4n, "4", false],
        ["ironwood", 5n, "5", false],
      ],
    );
    equal(
      [wallet.balance.total, wallet.balance.isFinal, wallet.detectedThrough, wallet.scannedThrough],
      [13n, false, 5, null],
    );

    const heard = [];
    wallet.subscribe((event) => heard.push(label(event)));
    await wallet.sync();
    const unhandled = ["2 payment 3", "3 overflow 1", "4 reorg 0", "5 payment 4", "6 payment 5"];
    equal(heard, [...unhandled, "7 payment 2"]);
    equal(
      [amounts(wallet), wallet.balance.spendable, wallet.balance.isFinal, wallet.gaps],
      [[1n, 3n, 2n, 4n, 5n], 15n, true, []],
    );
    equal(shown(await open()), shown(wallet));
  },
};
