// Wallets for the cases to use.

import { demoChain } from "../support/chain.mjs";
import { rpc } from "./chain.mjs";

let accounts = 0;

/** A new account, born at the next block. */
export async function account(env, { clueOnly } = {}) {
  const [seed, named] = [new Uint8Array(32).fill(9), { network: "regtest", account: accounts++ }];
  const keys = await env.sdk.deriveKeys(seed, { ...named, clueOnly });
  const birthday = (await rpc(env, "getblockcount")) + 1;
  const defaults = { keys, birthday, detector: env.detectorUrl, fetch: env.fetch };
  return {
    seed,
    named,
    keys,
    birthday,
    address: await keys.address(),
    ordinaryKeys: () => env.sdk.deriveKeys(seed, named),
    open: (options) => env.sdk.openWallet({ ...defaults, ...options }),
  };
}

/** A new account whose `wallet` has synced a note of each amount. */
export async function funded(env, notes, options) {
  const own = await account(env);
  for (const amount of notes) await demoChain(env).pay(own.address, amount);
  const wallet = await own.open(options);
  await wallet.sync();
  return { ...own, wallet };
}

/** Runs `work` while the chain mines only when it is told to. */
export async function whileHeld(env, work) {
  const chain = demoChain(env);
  await chain.holdMining();
  try {
    await work(chain);
  } finally {
    await chain.resumeMining();
  }
}

/** A `fetch` that holds back every block from the scan until `release` is called. */
export function holdingScan(env) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const fetch = async (url, init) => {
    if (url.includes("GetBlockRange")) await held;
    return env.fetch(url, init);
  };
  return { fetch, release };
}

export const amounts = (holder) => holder.payments.map((payment) => payment.amount);

export const label = (event) =>
  `${event.id} ${event.type} ${event.payment?.amount ?? event.dropped?.length ?? event.gap.pendingRows}`;

/** An app's own storage, with no `append` and no lock. */
export function plainStorage(state) {
  return {
    load: async () => state,
    save: async (next) => void (state = next),
  };
}

/** A `fetch` that passes the bodies from URLs with `part` in them through `change`. */
export const altering = (fetch, part, change) => async (url, init) => {
  const response = await fetch(url, init);
  if (!url.includes(part)) return response;
  const body = change(new Uint8Array(await response.arrayBuffer()));
  return { status: response.status, arrayBuffer: async () => body.slice().buffer };
};
