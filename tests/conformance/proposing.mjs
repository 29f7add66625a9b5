// All of a send that comes before its proof.

import { demoChain } from "../support/chain.mjs";
import { account, amounts, funded, holdingScan } from "./account.mjs";
import { ADDRESSES } from "./addresses.mjs";
import { until } from "./chain.mjs";
import { equal, includes, rejects } from "./expect.mjs";

const MINUTE_MS = 60_000;

/** Runs `work` as if `ms` had passed. */
async function later(ms, work) {
  const { now } = Date;
  Date.now = () => now() + ms;
  try {
    return await work();
  } finally {
    Date.now = now;
  }
}

export const proposing = {
  async "a proposal gives its fee, its carrier and what it reveals, and locks nothing"(env) {
    const { wallet } = await funded(env, [1_000_000n]);
    const [{ address }, amount] = [await account(env), 100_000n];
    const proposal = await wallet.propose(await env.sdk.paymentUri({ address, amount, memo: "é" }));
    includes(proposal, {
      amount,
      fee: 15_000n,
      total: 115_000n,
      carrier: "shielded",
      clues: 1,
      decoys: 0,
      relayedByDefault: true,
      needsSaplingParameters: false,
      reveals: [{ kind: "actionCount", actions: 3 }],
    });
    includes(proposal.recipients[0], { address, amount, memo: "é" });

    const terms = (to, options) => wallet.propose({ address: to, amount }, options);
    const bare = { fee: 10_000n, carrier: null, clues: 0, reveals: [] };
    includes(await terms(address, { carrier: "none" }), bare);
    includes(await terms(ADDRESSES.plain), bare);
    includes(await terms(ADDRESSES.zu), bare);
    includes(await terms(ADDRESSES.plain, { decoys: true }), { fee: 15_000n, clues: 0, decoys: 1 });
    includes(await terms(address, { marginalFee: 1000n }), { fee: 3000n });
    includes(await terms(address, { carrier: "opReturn" }), {
      carrier: "opReturn",
      relayedByDefault: false,
      reveals: [{ kind: "opReturn", clues: 1 }],
    });
    for (const to of [ADDRESSES.transparent, ADDRESSES.tuTransparent]) {
      const reveals = [{ kind: "transparentPayment", address: to, amount }];
      includes(await terms(to), { fee: 15_000n, reveals });
    }
    for (const to of [ADDRESSES.sapling, ADDRESSES.unifiedSapling, ADDRESSES.tuShielded]) {
      const { fee, needsSaplingParameters, reveals } = await terms(to);
      equal(
        [fee, needsSaplingParameters, reveals.filter(({ kind }) => kind === "poolCrossing")],
        [20_000n, true, [{ kind: "poolCrossing", from: "ironwood", to: "sapling", amount }]],
      );
    }

    const all = await wallet.propose([
      { address: ADDRESSES.plain, amount, memoBytes: Uint8Array.of(0xff, 1) },
      { address, amount: "max" },
    ]);
    equal(
      [all.total, all.recipients.map((one) => one.amount), all.recipients[0].memoBytes[1]],
      [1_000_000n, [amount, 900_000n - all.fee], 1],
    );
    equal([all.id === proposal.id, wallet.balance.spendable], [false, 1_000_000n]);
  },

  async "the fee follows the node's rate"(env) {
    const [{ wallet, address }, chain] = [await funded(env, [100_000n]), demoChain(env)];
    await chain.setStandardFee(1000n);
    try {
      await wallet.sync();
      equal((await wallet.propose({ address, amount: 1n }, { carrier: "none" })).fee, 2000n);
    } finally {
      await chain.setStandardFee(5000n);
    }
  },

  async "what cannot be paid is refused by name"(env) {
    const { wallet, address, keys, open } = await funded(env, [100_000n]);
    const pay = (to, more) => wallet.propose({ address: to, amount: 1000n, ...more });
    const mainnet = await env.sdk.deriveKeys(new Uint8Array(32), { network: "main" });
    const clueOnly = (await account(env, { clueOnly: true })).address;
    const viewer = await open({
      keys: await env.sdk.deriveKeysFromViewingKey(await keys.viewingKey("incoming")),
    });
    const proposal = await pay(address);
    const seed = new Uint8Array(32);
    const failures = {
      tex_address: [() => pay(ADDRESSES.tex)],
      address_expired: [() => pay(ADDRESSES.expired)],
      wrong_network: [async () => pay(await mainnet.address())],
      invalid_address: [() => pay(address.slice(0, -1))],
      invalid_memo: [
        () => pay(address, { memo: "é".repeat(257) }),
        () => pay(ADDRESSES.transparent, { memo: "public" }),
      ],
      insufficient_funds: [() => pay(address, { amount: 100_000n })],
      invalid_key: [() => viewer.propose({ address, amount: 1n })],
      invalid_pczt: [() => wallet.sendPczt(seed)],
      invalid_argument: [
        () => wallet.propose(address),
        () => wallet.propose([]),
        () => wallet.propose(null),
        () => pay(address, { amount: 1 }),
        () => pay(address, { amount: undefined }),
        () => pay(address, { amount: null }),
        () => pay(address, { amount: "all" }),
        () => pay(address, { amount: 1n << 70n }),
        () => wallet.propose([0, 1].map(() => ({ address, amount: "max" }))),
        () => wallet.propose({ address, amount: 1n }, { carrier: "pigeon" }),
        () => wallet.propose({ address, amount: 1n }, { marginalFee: 1000 }),
        () => wallet.propose({ address: clueOnly, amount: 1n }, { carrier: "none" }),
        () => wallet.send({ ...proposal }, { seed }),
        () => wallet.send(null, { seed }),
        () => wallet.send(proposal),
        () => wallet.send(proposal, { seed: "00".repeat(32) }),
        () => wallet.send(proposal, { seed, account: -1 }),
        () => wallet.send(proposal, { seed, onProgress: true }),
        () => wallet.exportPczt(proposal.id),
        () => wallet.sendPczt("00"),
      ],
    };
    for (const [code, calls] of Object.entries(failures))
      for (const call of calls) await rejects(call(), code);
    await wallet.close();
    await rejects(pay(address), "disposed");
    await rejects(wallet.send(proposal, { seed }), "disposed");
  },

  async "a send that ends before its proof leaves nothing behind"(env) {
    const urls = [];
    const fetch = (url, init) => (urls.push(url), env.fetch(url, init));
    const { wallet, address, seed, named } = await funded(env, [100_000n], { fetch });
    const [before, steps] = [[wallet.balance, wallet.history], []];
    const proposal = await wallet.propose({ address, amount: 1000n });
    const onProgress = ({ step }) => steps.push(step);

    await rejects(wallet.send(proposal, { seed: new Uint8Array(32), onProgress }), "invalid_key");
    await rejects(wallet.send(proposal, { seed, account: named.account + 1 }), "invalid_key");
    await rejects(
      wallet.sendPczt(await wallet.exportPczt(proposal), { onProgress }),
      "invalid_pczt",
    );
    const sapling = await wallet.propose({ address: ADDRESSES.sapling, amount: 1000n });
    const unnamed = await rejects(wallet.send(sapling, { seed, onProgress }), "sapling_parameters");
    equal([steps, /saplingParameters/.test(unnamed.message)], [["syncing", "building"], true]);

    for (const last of ["syncing", "building", "proving"]) {
      const controller = new AbortController();
      const abort = ({ step }) => step === last && controller.abort();
      // The caller's seed is wiped at once, so reaching the proof shows that it was copied.
      const own = seed.slice();
      const sending = wallet.send(proposal, {
        seed: own,
        signal: controller.signal,
        onProgress: abort,
      });
      own.fill(0);
      await rejects(sending, "aborted");
    }
    const fail = () => {
      throw new Error("no screen");
    };
    await rejects(wallet.send(proposal, { seed, onProgress: fail }), "listener_failed");
    const closing = ({ step }) => step === "building" && wallet.close();
    const sends = [0, 1].map(() => wallet.send(proposal, { seed, onProgress: closing }));
    await Promise.all(sends.map((sending) => rejects(sending, "aborted")));
    await wallet.close();
    equal([wallet.balance, wallet.history], before);
    equal(
      urls.filter((url) => url.includes("SendTransaction")),
      [],
    );
  },

  async "Sapling's parameters are asked for only when a proof needs them, and held to their size"(
    env,
  ) {
    const { address, seed, open } = await funded(env, [100_000n]);
    const asked = [];
    const fetch = (url, init) => {
      if (!url.startsWith("http://files.localhost")) return env.fetch(url, init);
      asked.push(url);
      return Promise.resolve({ status: 200, arrayBuffer: async () => new ArrayBuffer(4 << 20) });
    };
    const sources = [
      "http://files.localhost/sapling/",
      async (name) => (asked.push(name), new Uint8Array(10)),
      () => Promise.reject(new Error("no such asset")),
      `${env.detectorUrl}/nothing`,
    ];
    for (const saplingParameters of sources) {
      const [wallet, before] = [await open({ saplingParameters, fetch, retries: 0 }), asked.length];
      await wallet.propose({ address, amount: 1000n });
      const proposal = await wallet.propose({ address: ADDRESSES.sapling, amount: 1000n });
      equal(asked.length, before);
      await rejects(wallet.send(proposal, { seed }), "sapling_parameters");
      equal(wallet.balance.spendable, 100_000n);
    }
    equal(asked, ["http://files.localhost/sapling/sapling-output.params", "sapling-output.params"]);
  },

  async "a proposal syncs first, unless the wallet just has"(env) {
    const { address, open } = await account(env);
    await demoChain(env).pay(address, 100_000n);
    let [syncs, isOffline] = [0, false];
    const fetch = (url, init) => {
      if (url.endsWith("/v1/status")) syncs++;
      return isOffline ? Promise.reject(new Error("offline")) : env.fetch(url, init);
    };
    const [wallet, heard] = [await open({ fetch, retries: 0 }), []];
    // A listener that is stuck holds up no proposal.
    wallet.subscribe(({ type }) => new Promise(() => heard.push(type)));
    const all = async () => (await wallet.propose({ address, amount: "max" })).total;
    equal(
      [await Promise.all([all(), all()]), heard, syncs],
      [[100_000n, 100_000n], ["payment"], 1],
    );

    await demoChain(env).pay(address, 50_000n);
    equal([await later(MINUTE_MS, all), syncs], [150_000n, 2]);
    const { now } = Date;
    const time = now() + MINUTE_MS;
    Date.now = () => time;
    equal([await all().finally(() => (Date.now = now)), syncs], [150_000n, 2]);
    isOffline = true;
    await rejects(later(10 * MINUTE_MS, all), "detector_unavailable");
  },

  async "beside a long scan a proposal waits only for a preview, and renews an old one"(env) {
    const [{ address, open }, chain] = [await account(env), demoChain(env)];
    const [{ fetch, release }, storage] = [holdingScan(env), env.sdk.memoryStorage()];
    await chain.pay(address, 100_000n);
    let wallet = await open({ fetch, storage, downloadThreshold: 0 });
    const all = async () => (await wallet.propose({ address, amount: "max" })).total;
    equal([await all(), wallet.isSyncing, wallet.scannedThrough], [100_000n, true, null]);
    await wallet.close();

    // This sync has no block to preview.
    wallet = await open({ fetch, storage, downloadThreshold: 0 });
    const syncing = wallet.sync();
    equal(await all(), 100_000n);
    await chain.pay(address, 50_000n);
    equal([await all(), await later(10 * MINUTE_MS, all)], [100_000n, 150_000n]);
    equal([wallet.isSyncing, wallet.scannedThrough], [true, null]);
    release();
    equal([amounts(await syncing), wallet.balance.isFinal], [[100_000n, 50_000n], true]);
  },

  async "aborting a proposal ends the sync that it started, and no other"(env) {
    const { address, open } = await account(env);
    await demoChain(env).pay(address, 100_000n);
    const { fetch, release } = holdingScan(env);
    const wallet = await open({ fetch });
    const abortProposal = async () => {
      const controller = new AbortController();
      const proposing = wallet.propose({ address, amount: 1n }, { signal: controller.signal });
      await until(() => wallet.isSyncing);
      controller.abort();
      await rejects(proposing, "aborted");
    };
    await abortProposal();
    await until(() => !wallet.isSyncing);
    const syncing = wallet.sync();
    await abortProposal();
    release();
    equal(amounts(await syncing), [100_000n]);
  },
};
