// Paying on the demo chain, and waiting for its detectors.

import { hex, unhex } from "./expect.mjs";

const ascii = async (response) =>
  Array.from(new Uint8Array(await response.arrayBuffer()), (c) => String.fromCharCode(c)).join("");

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function until(isMet) {
  for (const start = Date.now(); !(await isMet()); await pause(5))
    if (Date.now() - start > 60_000) throw new Error(`it never came true: ${isMet}`);
}

export async function rpc({ fetch, rpcUrl }, method, ...params) {
  const json = JSON.stringify({ jsonrpc: "2.0", id: 0, method, params }).replace(
    /[^ -~]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const body = Uint8Array.from(json, (c) => c.charCodeAt(0));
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
export async function pay(env, address, amount, { carrier = "shielded", memo, beforeSend } = {}) {
  const uri = await env.sdk.paymentUri({ address, amount, memo });
  const draft = unhex((await rpc(env, "demo_draft", { uri, carrier })).pczt);
  const pczt =
    carrier === "none" ? draft : await env.sdk.attachClues(draft, [address], { carrier });
  await beforeSend?.();
  const mined = await rpc(env, "demo_sendUnproved", hex(pczt));
  await catchUp(env);
  return mined;
}
