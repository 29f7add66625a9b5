// Whom a wallet believes.

import { demoChain } from "../support/chain.mjs";
import { account, altering, amounts, plainStorage } from "./account.mjs";
import { catchUp, pay, rpc } from "./chain.mjs";
import { equal, hex, rejects, unhex } from "./expect.mjs";

/** Not loopback by its name, so that every platform reaches it through the app's `fetch`. */
const SECOND = "http://second.localhost";

const routed = (env) => (url, init) => env.fetch(url.replace(SECOND, env.secondUrl), init);
const callOf = (url) => /([\w-]+)(\?|$)/.exec(url)[1];

export const operators = {
  async "mainnet refuses one remote operator, before any request"({ sdk }) {
    const keys = await sdk.deriveKeys(new Uint8Array(32).fill(9), { network: "main" });
    let requests = 0;
    const [fetch, storage] = [() => void requests++, sdk.memoryStorage()];
    const open = (options) =>
      sdk.openWallet({
        keys,
        birthday: 1,
        detector: "https://a.example",
        fetch,
        storage,
        ...options,
      });
    const { message } = await rejects(open(), "invalid_argument");
    await rejects(open({ lightwalletd: "https://A.example:9067" }), "invalid_argument");
    equal([/lightwalletd/.test(message), await storage.load()], [true, undefined]);
    for (const options of [
      { trustDetector: true },
      { lightwalletd: "https://b.example" },
      { detector: "http://127.0.0.1" },
      { keys: await sdk.deriveKeys(new Uint8Array(32), { network: "test" }), storage: undefined },
    ]) {
      await (await open(options)).close();
    }
    equal(requests, 0);
  },

  async "blocks come from the second operator, which gets no key and no token"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n, { carrier: "none", memo: "agreed" });
    const [second, first] = [new Set(), new Set()];
    const fetch = (url, init) => {
      if (url.startsWith(SECOND)) second.add(`${callOf(url)} ${Object.keys(init.headers).sort()}`);
      else first.add(callOf(url));
      return routed(env)(url, init);
    };
    const wallet = await open({
      lightwalletd: SECOND,
      fetch,
      token: "secret",
      downloadThreshold: 0,
    });
    equal([(await wallet.sync()).payments[0].memo, wallet.balance.isFinal], ["agreed", true]);
    const calls = [
      "GetBlockRange",
      "GetLatestBlock",
      "GetLightdInfo",
      "GetMempoolTx",
      "GetTreeState",
    ];
    equal(
      [[...second].sort(), first.has("GetBlockRange")],
      [calls.map((call) => `${call} content-type,x-grpc-web`), false],
    );
  },

  async "an anchor below the tip comes from both operators"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    await demoChain(env).mineEmpty(3);
    let fromDetector = 0;
    const fetch = (url, init) => {
      if (url.startsWith(env.detectorUrl) && callOf(url) === "GetTreeState") fromDetector++;
      return routed(env)(url, init);
    };
    const wallet = await open({ lightwalletd: SECOND, fetch, confirmations: 3 });
    await wallet.sync();
    equal([fromDetector, wallet.balance.spendable], [1, 1n]);
  },

  async "nothing is credited while the servers disagree"(env) {
    const { address, open } = await account(env);
    const { txid } = await pay(env, address, 1n, { carrier: "none" });
    let lying = true;
    const fetch = altering(routed(env), "GetBlockRange", (body) => {
      if (lying) body[hex(body).indexOf(hex(unhex(txid).reverse())) / 2] ^= 1;
      return body;
    });
    const [wallet, heard] = [await open({ lightwalletd: SECOND, fetch }), []];
    wallet.subscribe((event) => heard.push(event.payment.txid));
    await rejects(wallet.sync(), "servers_disagree");
    equal(
      [heard, wallet.payments, wallet.balance.total, wallet.balance.isFinal],
      [[], [], 0n, false],
    );
    lying = false;
    await wallet.sync();
    equal([heard, wallet.balance.total], [[txid], 1n]);
  },

  async "a light-wallet server's failures are named as its own"(env) {
    const { address, open } = await account(env);
    await pay(env, address, 1n);
    const syncWith = async (answer) => {
      const fetch = (url, init) => (url.startsWith(SECOND) ? answer() : env.fetch(url, init));
      return (await open({ lightwalletd: SECOND, fetch, retries: 0 })).sync();
    };
    // A gRPC-web proxy puts the status of a call with no messages in the headers.
    const status = (code) => async () => ({
      status: 200,
      headers: new Map([
        ["grpc-status", code],
        ["grpc-message", "sorry"],
      ]),
      arrayBuffer: async () => new ArrayBuffer(0),
    });
    const offline = () => Promise.reject(new Error("offline"));
    const silent = await rejects(syncWith(offline), "lightwalletd_unavailable");
    const refused = await rejects(syncWith(status("12")), "lightwalletd_refused");
    await rejects(syncWith(status("14")), "lightwalletd_unavailable");
    equal([/gRPC-web: offline/.test(silent.message), /sorry/.test(refused.message)], [true, true]);
  },

  async "a detector on an unrelated chain erases nothing, and a rescan moves to that chain"(env) {
    const [{ address, open, birthday }, storage] = [await account(env), plainStorage()];
    const { height } = await pay(env, address, 1n);
    await (await open({ storage })).sync();
    const unrelated = { fetch: env.fetch, ...env.unrelated };
    await rpc(unrelated, "demo_mineSynthetic", 2);
    await rpc(unrelated, "generate", height);
    await catchUp(unrelated);

    const wallet = await open({ storage, detector: unrelated.detectorUrl });
    await rejects(wallet.sync(), "different_chain");
    equal([amounts(wallet), amounts(await open({ storage }))], [[1n], [1n]]);
    await wallet.rescan(birthday);
    await wallet.sync();
    equal([amounts(wallet), wallet.balance.total, wallet.balance.isFinal], [[], 0n, true]);
  },

  async "a server that is behind the wallet, or its birthday, is stale"(env) {
    const { address, open } = await account(env);
    const { height } = await pay(env, address, 1n);
    let [oldStatus, behind] = [undefined, true];
    const fetch = altering(env.fetch, "/v1/status", (body) =>
      behind ? (oldStatus ??= body) : body,
    );
    const wallet = await open({ fetch });
    await wallet.sync();
    await rpc(env, "generate", 10);
    await catchUp(env);
    behind = false;
    await wallet.sync();
    behind = true;
    await rejects(wallet.sync(), "stale");
    equal([wallet.balance.total, wallet.balance.isFinal], [1n, false]);
    behind = false;
    await wallet.sync();
    equal([wallet.balance.total, wallet.balance.isFinal], [1n, true]);

    const unborn = await open({ birthday: height + 300 });
    await rejects(unborn.sync(), "stale");
    equal(unborn.balance.isFinal, false);
  },
};
