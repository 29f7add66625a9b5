// Paying on the demo chain, and waiting for its detectors.

import { hex, unhex } from "./expect.mjs";

const ascii = async (response) =>
  Array.from(new Uint8Array(await response.arrayBuffer()), (c) => String.fromCharCode(c)).join("");

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function rpc({ fetch, rpcUrl }, method, ...params) {
  const body = Uint8Array.from(JSON.stringify({ jsonrpc: "2.0", id: 0, method, params }), (c) =>
    c.charCodeAt(0),
  );
  const reply = JSON.parse(
    await ascii(
      await fetch(rpcUrl, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      }),
    ),
  );
  if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
  return reply.result;
}

export async function statusOf({ fetch }, url) {
  return JSON.parse(await ascii(await fetch(`${url}/v1/status`, { method: "GET", headers: {} })));
}

export async function catchUp(env) {
  const tip = await rpc(env, "getbestblockhash");
  for (const url of [env.detectorUrl, env.secondUrl].filter(Boolean)) {
    while ((await statusOf(env, url)).tip_hash !== tip) await pause(20);
  }
}

/** Attaches the clue here, and has the chain mine the payment. */
export async function pay(
  env,
  address,
  amount,
  { carrier = "shielded", memo, send = "demo_sendUnproved", beforeSend } = {},
) {
  const uri = await env.sdk.paymentUri({ address, amount, memo });
  const draft = unhex((await rpc(env, "demo_draft", { uri, carrier })).pczt);
  const pczt =
    carrier === "none" ? draft : await env.sdk.attachClues(draft, [address], { carrier });
  await beforeSend?.();
  const mined = await rpc(env, send, hex(pczt));
  await catchUp(env);
  return mined;
}
