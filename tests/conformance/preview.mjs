// What a wallet knows ahead of its scan, and accounts that need none.

import { account, amounts, label } from "./account.mjs";
import { catchUp, pay, rpc } from "./chain.mjs";
import { equal, hex, includes } from "./expect.mjs";

const FAUCET_SEED = Uint8Array.from("zcash-omr demo chain faucet seed", (c) => c.charCodeAt(0));
/** The most blocks in a page of the scan. */
const PAGE_BLOCKS = 1000;

const isScan = (url) => url.includes("GetBlockRange");
const figures = ({ balance }) => [
  balance.total,
  balance.spendable,
  balance.maybeSpent,
  balance.isFinal,
];

export const preview = {
  async "a preview's notes can be spent before any block is scanned"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n, { memo: "first" });
    await pay(env, address, 2n, { carrier: "opReturn" });
    const { height } = await pay(env, address, 4n, { carrier: "none" });
    const { finalRoot } = (await rpc(env, "z_gettreestate", String(height))).ironwood.commitments;

    // No block comes until the app has its notes, so it cannot have waited for the sync.
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const fetch = async (url, init) => (isScan(url) && (await held), env.fetch(url, init));
    const [wallet, heard] = [await open({ fetch, downloadThreshold: 0 }), []];
    let seen;
    wallet.subscribe((event) => heard.push(label(event)));
    const onPreview = async () => {
      heard.push("previewed");
      seen = [
        figures(wallet),
        [wallet.isSyncing, wallet.detectedThrough, wallet.scannedThrough],
        wallet.history.map(({ received }) => received),
        wallet.payments.map(({ memo, isScanned }) => [memo, isScanned]),
        (await wallet.spendableNotes().finally(release)).map((note) => [
          note.amount,
          hex(note.anchor),
          note.anchorHeight,
        ]),
      ];
    };
    const result = await wallet.sync({ onPreview });
    equal(seen, [
      [3n, 3n, 0n, false],
      [true, height, null],
      [1n, 2n],
      [
        ["first", false],
        [null, false],
      ],
      [1n, 2n].map((amount) => [amount, finalRoot, height]),
    ]);
    equal(heard, ["previewed", "1 payment 1", "2 payment 2", "3 payment 4"]);
    equal([figures(wallet), result.bytesSent > 1_000_000], [[7n, 7n, 0n, true], true]);
  },

  async "with no scan, payments come from previews, and a later scan repeats none"(env) {
    const { address, open } = await account(env);
    const [wallet, previewed] = [await open(), []];
    const onPreview = () => previewed.push(wallet.balance.spendable);
    await pay(env, address, 1n, { memo: "first" });
    equal((await wallet.sync({ scan: 0, onPreview })).payments[0].memo, "first");
    const { height } = await pay(env, address, 2n);
    const { events, detectedThrough } = await wallet.sync({ scan: 0, onPreview });
    equal([events.map(label), detectedThrough], [["2 payment 2"], height]);
    equal([wallet.scannedThrough, figures(wallet)], [null, [3n, 3n, 0n, false]]);
    equal([(await wallet.sync({ onPreview })).events, previewed], [[], [1n, 3n]]);
  },

  async "a note that only the scan found may be spent, until the scan reaches the tip"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 4n, { carrier: "none" });
    await rpc(env, "generate", PAGE_BLOCKS);
    await pay(env, address, 1n);
    const wallet = await open({ downloadThreshold: 0 });
    await wallet.sync({ scan: 1 });
    equal([figures(wallet), wallet.balance.pendingNotes], [[1n, 1n, 4n, false], 1]);
    await wallet.sync();
    equal(figures(wallet), [5n, 5n, 0n, true]);
  },

  async "a preview finds a spend and its tagged change"(env) {
    const { address, open } = await account(env);
    const keys = await env.sdk.deriveKeys(FAUCET_SEED, { network: "regtest" });
    const wallet = await open({ keys, downloadThreshold: 0 });
    // The draft gives the faucet a note of one coin more than the payment.
    const beforeSend = async () => (await catchUp(env), wallet.sync());
    const { height, txid } = await pay(env, address, 5n, { carrier: "none", beforeSend });
    await wallet.sync({ scan: 0 });
    const [spent, change] = [100_000_005n, 100_000_000n - 10_000n];
    includes(wallet.history.at(-1), {
      height,
      txid,
      received: 0n,
      change,
      spent,
      isPending: false,
    });
    equal(
      (await wallet.spendableNotes()).map(({ amount, isChange }) => [amount, isChange]),
      [[change, true]],
    );
  },

  async "a clue-only account is final with no scan, and misses only its bare address"(env) {
    const [{ address, open, ordinaryKeys }, storage] = [
      await account(env, { clueOnly: true }),
      env.sdk.memoryStorage(),
    ];
    const [{ receivingAddress }] = (await env.sdk.parsePayment(address)).payments;
    await pay(env, address, 1n, { memo: "wages" });
    const { height } = await pay(env, receivingAddress, 2n, { carrier: "none" });

    let scans = 0;
    const fetch = (url, init) => ((scans += isScan(url)), env.fetch(url, init));
    const wallet = await open({ fetch, storage, downloadThreshold: 0 });
    const [{ memo, isScanned }] = (await wallet.sync()).payments;
    equal([scans, memo, isScanned], [0, "wages", true]);
    equal([figures(wallet), wallet.scannedThrough], [[1n, 1n, 0n, true], height]);
    await wallet.close();

    const scanning = await open({ keys: await ordinaryKeys(), storage });
    equal([amounts(await scanning.sync()), figures(scanning)], [[2n], [3n, 3n, 0n, true]]);
  },

  async "progress moves in each part, also between two requests, and follows its request"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    await rpc(env, "demo_mineSynthetic", 1200);
    await catchUp(env);
    let requests = 0;
    const fetch = (url, init) => (requests++, env.fetch(url, init));
    const [wallet, reports] = [await open({ fetch, downloadThreshold: 0 }), []];
    // Reports are thinned by the clock, so this one has always moved on.
    const { now } = Date;
    let time = now();
    Date.now = () => (time += 100);
    await wallet
      .sync({ onProgress: (progress) => reports.push({ ...progress, requests }) })
      .finally(() => (Date.now = now));

    equal(reports[0].requests > 0, true);
    const moves = (part) =>
      reports.slice(1).flatMap((to, i) => {
        const from = reports[i];
        const isQuiet = from.requests === to.requests && from.bytesReceived === to.bytesReceived;
        return to[part].done === from[part].done
          ? []
          : [{ by: to[part].done - from[part].done, isQuiet }];
      });
    for (const part of ["preview", "scan", "details"]) {
      const { done, total } = reports.at(-1)[part];
      equal(
        [part, done, total > 1200, moves(part).every(({ by }) => by > 0)],
        [part, total, true, true],
      );
    }
    equal(moves("preview").length > 1, true);
    equal(
      moves("scan").some(({ isQuiet }) => isQuiet),
      true,
    );
  },

  async "an app has heard that a preview is complete before it hears of its end"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    const wallet = await open({ downloadThreshold: 0 });
    let newest, atEnd;
    // With the clock stopped, every report that can be thinned out is.
    const { now } = Date;
    const time = now();
    Date.now = () => time;
    await wallet
      .sync({
        onProgress: ({ preview }) => (newest = preview),
        onPreview: () => (atEnd = newest),
      })
      .finally(() => (Date.now = now));
    equal([atEnd.done, atEnd.total > 0], [atEnd.total, true]);
  },
};
