// Wallets for the cases to use.

import { rpc } from "./chain.mjs";

let accounts = 0;

/** A new account, born at the next block. */
export async function account(env, { clueOnly } = {}) {
  const [seed, named] = [new Uint8Array(32).fill(9), { network: "regtest", account: accounts++ }];
  const keys = await env.sdk.deriveKeys(seed, { ...named, clueOnly });
  const birthday = (await rpc(env, "getblockcount")) + 1;
  const defaults = { keys, birthday, detector: env.detectorUrl, fetch: env.fetch };
  return {
    birthday,
    address: await keys.address(),
    ordinaryKeys: () => env.sdk.deriveKeys(seed, named),
    open: (options) => env.sdk.openWallet({ ...defaults, ...options }),
  };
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
