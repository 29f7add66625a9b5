// Requests, and what goes wrong with them.

import { account, altering, amounts } from "./account.mjs";
import { pause, pay } from "./chain.mjs";
import { equal, rejects } from "./expect.mjs";

/** An account with one payment, whose syncs start with a preview. */
async function paid(env) {
  const { address, open } = await account(env);
  await pay(env, address, 1n);
  return { open: (options) => open({ downloadThreshold: 0, ...options }) };
}

export const transport = {
  async "the constant digest's key goes up in chunks, and resumes"(env) {
    const [{ open }, storage, chunks, left] = [await paid(env), env.sdk.memoryStorage(), [], []];
    const onProgress = ({ phase, keyBytesLeft }) =>
      phase === "uploading" && left.push(keyBytesLeft);
    for (let attempt = 0; attempt < 2; attempt++) {
      // The connection breaks at every second chunk.
      const fetch = (url, init) => {
        const chunk = /chunk=(\d+)/.exec(url);
        return chunk && chunks.push(Number(chunk[1])) % 2 === 0
          ? Promise.reject(new Error("offline"))
          : env.fetch(url, init);
      };
      const wallet = await open({ storage, fetch, digest: "constant", retries: 0 });
      await rejects(wallet.sync({ onProgress }), "detector_unavailable");
      await rejects(wallet.sync({ digest: { capacity: 257 } }), "invalid_argument");
      await wallet.close();
    }
    const neverGrows = left.every((bytes, i) => i === 0 || bytes <= left[i - 1]);
    equal([chunks, left[0] > 35e6, new Set(left).size, neverGrows], [[0, 1, 1, 2], true, 3, true]);
  },

  async "a token goes only with subscribe, and unsubscribing deletes the key"(env) {
    const [{ open }, sent] = [await paid(env), []];
    const fetch = (url, init) => {
      const route = /([\w-]+)(\?chunk=\d+|(?=\?)|$)/.exec(url)[0];
      if (/subscribe|chunk/.test(route) || init.headers.authorization)
        sent.push([route, init.headers.authorization ?? null]);
      return route.endsWith("=1") ? Promise.reject(new Error("offline")) : env.fetch(url, init);
    };
    await rejects(open({ token: "two words" }), "invalid_argument");
    const wallet = await open({ fetch, digest: "constant", token: " secret\n", retries: 0 });
    await rejects(wallet.sync(), "detector_unavailable");
    await rejects(wallet.sync({ unsubscribe: true, digest: "constant" }), "invalid_argument");
    await wallet.sync({ unsubscribe: true });
    await rejects(wallet.sync(), "detector_unavailable");
    const upload = [
      ["subscribe", "Bearer secret"],
      ["key-chunk?chunk=0", null],
      ["key-chunk?chunk=1", null],
    ];
    equal([sent.slice(0, 4), sent.slice(-3)], [[...upload, ["unsubscribe", null]], upload]);
  },

  async "aborts, time-outs and an unsteady detector"(env) {
    const { open } = await paid(env);
    const hang = () => new Promise(() => undefined);
    const controller = new AbortController();
    const abortAtDigest = (url, init) =>
      url.includes("digest") ? (controller.abort(), hang()) : env.fetch(url, init);
    await rejects(
      (await open({ fetch: abortAtDigest })).sync({ signal: controller.signal }),
      "aborted",
    );
    const timedOut = await rejects(
      (await open({ fetch: hang, timeoutMs: 10, retries: 0 })).sync(),
      "detector_unavailable",
    );
    equal(timedOut.message.includes("timed out"), true);
    await rejects(
      (await open({ detector: `${env.detectorUrl}/elsewhere` })).sync(),
      "detector_refused",
    );

    const busy = { status: 503, arrayBuffer: async () => new ArrayBuffer(0) };
    const faults = [() => Promise.reject(new Error("connection reset")), async () => busy];
    const unsteady = (url, init) =>
      ((url.includes("digest") && faults.shift()) || env.fetch)(url, init);
    equal([amounts(await (await open({ fetch: unsteady })).sync()), faults], [[1n], []]);
  },

  async "a hung server is noticed by the second cheap request, and a slow download is waited for"(
    env,
  ) {
    const { open } = await paid(env);
    let requests = 0;
    const hung = () => (requests++, new Promise(() => undefined));
    const error = await rejects(
      (await open({ fetch: hung, quickTimeoutMs: 20 })).sync(),
      "detector_unavailable",
    );
    equal([requests, error.message.includes("after 20 ms")], [2, true]);

    let downloads = 0;
    const slow = async (url, init) => {
      if (url.includes("GetBlockRange")) {
        downloads++;
        await pause(1500);
      }
      return env.fetch(url, init);
    };
    const wallet = await open({ fetch: slow, quickTimeoutMs: 1000, downloadThreshold: undefined });
    equal([amounts(await wallet.sync()), downloads], [[1n], 1]);
  },

  async "a sync does without a mempool that does not answer"(env) {
    const { open } = await paid(env);
    let asked = 0;
    const fetch = (url, init) =>
      url.includes("GetMempoolTx") ? Promise.reject(new Error(`${++asked}`)) : env.fetch(url, init);
    const wallet = await open({ fetch, retries: 0, downloadThreshold: undefined });
    equal([amounts(await wallet.sync()), wallet.balance.isFinal, asked], [[1n], true, 1]);
  },

  async "a response that is cut off is asked for again"(env) {
    const { open } = await paid(env);
    let cuts = 0;
    const fetch = altering(env.fetch, "GetBlockRange", (body) =>
      cuts++ === 0 ? body.subarray(0, 40) : body,
    );
    equal(
      [amounts(await (await open({ fetch, downloadThreshold: undefined })).sync()), cuts],
      [[1n], 2],
    );
  },

  async "several requests are under way at once"(env) {
    const { open } = await paid(env);
    let [underWay, most] = [0, 0];
    const fetch = async (url, init) => {
      most = Math.max(most, ++underWay);
      return (await Promise.all([env.fetch(url, init), pause(50)]).finally(() => underWay--))[0];
    };
    await (await open({ fetch, downloadThreshold: undefined })).sync();
    equal(most > 1, true);
  },
};
