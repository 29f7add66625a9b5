// What the React Native binding must do beyond the conformance suite.

import { pause, pay, rpc, until } from "../../conformance/chain.mjs";
import { equal, hex, rejects } from "../../conformance/expect.mjs";
import { demoChain } from "../../support/chain.mjs";
import { linked } from "./react-native.mjs";

const { host } = globalThis;
const regtest = { network: "regtest" };
const seed = (byte) => new Uint8Array(32).fill(byte);

/** Pays a new account 1 zatoshi, and returns the options of a wallet that finds it obliviously. */
async function paidAccount(env, byte) {
  const keys = await env.sdk.deriveKeys(seed(byte), regtest);
  const birthday = (await rpc(env, "getblockcount")) + 1;
  await pay(env, await keys.address(), 1n);
  return { keys, birthday, detector: env.detectorUrl, downloadThreshold: 0 };
}

/**
 * Runs `job` while every Rust thread is held at its start. Returns the calls that came back to
 * JavaScript with a new thread still held, and so before any of their work was done.
 */
async function callsThatWaitForAThread(job) {
  const real = globalThis.NativeZcashOmr;
  const waited = new Set();
  /** UniFFI makes a call's future, and then polls it at once. */
  let latest;
  globalThis.NativeZcashOmr = new Proxy(real, {
    get(_, name) {
      return (...args) => {
        latest = /_mobile_fn_(?:func|method)_(.+)/.exec(name)?.[1] ?? latest;
        const held = host.heldThreads();
        const result = real[name](...args);
        if (name.includes("rust_future_poll") && host.heldThreads() > held) waited.add(latest);
        return result;
      };
    },
  });
  host.holdThreads();
  let running = true;
  const result = job().finally(() => (running = false));
  while (running) {
    await pause(1);
    host.releaseThreads();
  }
  host.allowThreads();
  host.releaseThreads();
  globalThis.NativeZcashOmr = real;
  await result;
  return waited;
}

/** Holds the thread of the next proof at its start, and no other, until `host.releaseThreads()`. */
function holdNextProof() {
  const real = globalThis.NativeZcashOmr;
  let isProof = false;
  globalThis.NativeZcashOmr = new Proxy(real, {
    get(_, name) {
      return (...args) => {
        isProof ||= name.endsWith("_fn_func_prove_pczt");
        if (!isProof || !name.includes("rust_future_poll")) return real[name](...args);
        // UniFFI keeps this function for the proof's later polls.
        isProof = false;
        globalThis.NativeZcashOmr = real;
        host.holdThreads();
        try {
          return real[name](...args);
        } finally {
          host.allowThreads();
        }
      };
    },
  });
}

export const firstUse = {
  async "the engine has no polyfills, and importing the package loads nothing"() {
    const absent = ["Buffer", "TextDecoder", "crypto", "WebAssembly", "atob", "NativeZcashOmr"];
    equal(
      absent.filter((name) => name in globalThis),
      [],
    );
  },

  async "an app built without the native module is told so"({ sdk }) {
    linked.delete("ZcashOmr");
    const error = await rejects(sdk.deriveKeys(seed(1), regtest), "internal").finally(() =>
      linked.add("ZcashOmr"),
    );
    equal(error.message.includes("not linked"), true);
  },
};

export const native = {
  async "keys, clues and decoding leave the JavaScript thread free"(env) {
    const waited = await callsThatWaitForAThread(async () => {
      const wallet = await env.sdk.openWallet(await paidAccount(env, 2));
      equal((await wallet.sync()).payments.length, 1);
      equal((await wallet.spendableNotes()).length, 1);
      const keys = await env.sdk.deriveKeys(seed(2), regtest);
      await env.sdk.seedFromPhrase(await env.sdk.newPhrase());
      await keys.viewingKey("full");
      await rejects(keys.tagChange(seed(2)), "invalid_pczt");
    });
    const heavy = [
      "keys_from_seed",
      "seed_from_phrase",
      "keys_viewing_key",
      "keys_address",
      "attach_clues",
      "keys_tag_change",
      "keys_open_wallet",
    ].concat(
      [
        "start_sync",
        "poll",
        "run_jobs",
        "receive",
        "snapshot",
        "save_changes",
        "spendable_notes",
      ].map((name) => `wallet_${name}`),
    );
    equal(
      heavy.filter((name) => !waited.has(name)),
      [],
    );
  },

  async "a send leaves the JavaScript thread free, and a sync ends while its proof waits"(env) {
    const chain = demoChain(env);
    const options = await paidAccount(env, 11);
    const address = await options.keys.address();
    await chain.pay(address, 100_000n);
    const wallet = await env.sdk.openWallet(options);
    const steps = [];
    const onProgress = ({ step }) => steps.push(step);
    const proposal = await wallet.propose({ address, amount: 5n });

    holdNextProof();
    const sending = wallet.send(proposal, { seed: seed(11), onProgress });
    await Promise.race([sending, until(() => host.heldThreads() === 1)]);
    await chain.pay(address, 7n);
    equal((await wallet.sync()).payments[0].amount, 7n);
    await wallet.propose({ address, amount: 6n });
    equal(steps.at(-1), "proving");

    // This releases the proof.
    const waited = await callsThatWaitForAThread(async () => {
      equal((await sending).isBroadcast, true);
      await chain.catchUp();
      await wallet.sync();
      const pczt = await wallet.exportPczt(await wallet.propose({ address, amount: 6n }));
      await env.sdk.signPczt(pczt, { seed: seed(11), ...regtest });
    });
    const heavy = ["propose", "prepare_prover", "create_pczt", "sign_pczt", "extract_outgoing"];
    equal(
      [...heavy, "wallet_funds", "wallet_add_outgoing"].filter((name) => !waited.has(name)),
      [],
    );
  },

  async "keys may be disposed of while a thread uses them"({ sdk }) {
    const keys = await sdk.deriveKeys(seed(3), regtest);
    const expected = await keys.address();
    host.holdThreads();
    const address = keys.address();
    await pause(0);
    host.allowThreads();
    const held = host.heldThreads();
    keys.dispose();
    host.releaseThreads();
    equal([held, await address], [1, expected]);
  },

  async "a system that is out of threads gives an error, and the core lives on"({ sdk }) {
    host.refuseThreads();
    const error = await rejects(sdk.deriveKeys(seed(4), regtest), "internal").finally(() =>
      host.allowThreads(),
    );
    equal(error.message.startsWith("cannot start a thread"), true);
    equal((await sdk.deriveKeys(seed(4), regtest)).network, "regtest");
  },

  async "calls that overlap each get their own answer"({ sdk }) {
    const keys = await sdk.deriveKeys(seed(5), regtest);
    const indices = Array.from({ length: 50 }, (_, index) => index);
    const together = await Promise.all(indices.map((index) => keys.address(index)));
    for (const index of indices) equal(together[index], await keys.address(index));
    equal(new Set(together).size, indices.length);
  },

  async "a view into a larger buffer crosses as its own bytes"({ sdk }) {
    const output = (rseed) => [{ clueKey: null, rseed, index: 0 }];
    const padded = Uint8Array.of(1, ...seed(6), 2);
    equal(
      await sdk.opReturnScript(output(padded.subarray(1, 33))),
      await sdk.opReturnScript(output(seed(6))),
    );
    const keys = await sdk.deriveKeys(seed(6), regtest);
    const [options, storage] = [
      { keys, birthday: 1, detector: "http://127.0.0.1" },
      sdk.memoryStorage(),
    ];
    await (await sdk.openWallet({ ...options, storage })).close();
    const view = Uint8Array.of(1, ...(await storage.load()), 2).subarray(1, -1);
    const viewed = { load: async () => view, save: async () => undefined };
    equal((await sdk.openWallet({ ...options, storage: viewed })).payments, []);
  },

  async "two syncs of the same range share no upload, with no source of randomness in JavaScript"(
    env,
  ) {
    const [options, uploads] = [await paidAccount(env, 8), []];
    const recording = (url, init) => {
      if (/digest|fetch/.test(url)) uploads.push(hex(init.body.subarray(-32)));
      return fetch(url, init);
    };
    for (let run = 0; run < 2; run++) {
      await (await env.sdk.openWallet({ ...options, fetch: recording })).sync();
    }
    equal([uploads.length >= 4, new Set(uploads).size], [true, uploads.length]);
  },

  async "a wallet resumes from a key-value store"(env) {
    const items = new Map([["other", "not ours"]]);
    const store = {
      getItem: async (key) => items.get(key) ?? null,
      setItem: (key, value) => void items.set(key, value),
    };
    const options = await paidAccount(env, 10);
    const open = (key) =>
      env.sdk.openWallet({ ...options, storage: env.sdk.keyValueStorage(store, key) });
    const first = await open("wallet");
    await first.sync();
    await first.close();
    const again = await open("wallet");
    equal([again.payments.map(({ amount }) => amount), (await again.sync()).payments], [[1n], []]);
    await rejects(open("other"), "storage_failed");
    equal(items.get("other"), "not ours");
    await rejects((async () => env.sdk.keyValueStorage({}, "wallet"))(), "invalid_argument");
  },
};
