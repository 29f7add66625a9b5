/** The demo chain's JSON-RPC. The wallet neither finds nor sends payments through it. */

import { requestJson } from "./http";

export const FAUCET_ZATOSHIS = 100_000_000n;

async function call(url: string, method: string, param: unknown): Promise<unknown> {
  const { result, error } = await requestJson(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: [param] }),
  });
  const { message } = Object(error) as { message?: string };
  if (message) throw new Error(`the demo chain refused: ${message}`);
  if (result === undefined) throw new Error(`no demo chain answers at ${url}`);
  return result;
}

export async function blockHash(url: string, height: number): Promise<string> {
  return String(await call(url, "getblockhash", height));
}

export async function askFaucet(url: string, address: string): Promise<void> {
  const amount = Number(FAUCET_ZATOSHIS);
  await call(url, "demo_pay", { address, amount, memo: "From the faucet" });
}
