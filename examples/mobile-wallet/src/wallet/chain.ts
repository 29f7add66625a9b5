/** The demo chain's JSON-RPC, with its helper. Finding payments uses none of it. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import type { Carrier } from "react-native-zcash-omr";

export const NETWORK = "regtest";

const QUERY_TIMEOUT_MS = 10_000;
/** Proving takes seconds, so this only ends a hang. */
const HELPER_TIMEOUT_MS = 600_000;

export interface Mined {
  txid: string;
  height: number;
}

async function call<T>(url: string, method: string, param: unknown, timeoutMs: number): Promise<T> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  let reply: { result: T; error?: { message: string } | null };
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: [param] }),
      signal: timeout.signal,
    });
    reply = (await response.json()) as typeof reply;
  } catch (cause) {
    throw new Error(`the demo chain at ${url} is not answering`, { cause });
  } finally {
    clearTimeout(timer);
  }
  if (reply.error) throw new Error(`the demo chain refused: ${reply.error.message}`);
  return reply.result;
}

/** The hash of block 1, which tells one run of the demo chain from another. */
export function chainId(url: string): Promise<string> {
  return call(url, "getblockhash", 1, QUERY_TIMEOUT_MS);
}

/** An unfinalised PCZT from the faucet, with room and a fee for the carrier but no clues. */
export async function draft(url: string, uri: string, carrier: Carrier | "none") {
  type Draft = { pczt: string; fee: number };
  const { pczt, fee } = await call<Draft>(url, "demo_draft", { uri, carrier }, HELPER_TIMEOUT_MS);
  return { pczt: hexToBytes(pczt), fee: BigInt(fee) };
}

/** Has the PCZT proved, signed, verified and mined. */
export function send(url: string, pczt: Uint8Array): Promise<Mined> {
  return call(url, "demo_send", bytesToHex(pczt), HELPER_TIMEOUT_MS);
}
