/** The demo chain's JSON-RPC, with its native helper. Finding payments uses none of it. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import type { Carrier } from "../model";
import { CHAIN_URL } from "./config";

const QUERY_TIMEOUT_MS = 5000;
/** Proving takes seconds, so this only ends a hang. */
const HELPER_TIMEOUT_MS = 600_000;

type Reply<T> = { result: T } | { error: { message: string } };

async function call<T>(method: string, params: unknown[], timeoutMs: number): Promise<T> {
  let reply: Reply<T>;
  try {
    const response = await fetch(CHAIN_URL, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal: AbortSignal.timeout(timeoutMs),
    });
    reply = (await response.json()) as Reply<T>;
  } catch (cause) {
    throw new Error(`The demo chain at ${CHAIN_URL} is not answering.`, { cause });
  }
  if ("error" in reply) throw new Error(`The demo chain refused: ${reply.error.message}`);
  return reply.result;
}

/** The hash of block 1, which tells one run of the demo chain from another. */
export function chainId(): Promise<string> {
  return call("getblockhash", [1], QUERY_TIMEOUT_MS);
}

export async function syntheticRows(): Promise<number> {
  const info = await call<{ syntheticrows: number }>("getblockchaininfo", [], QUERY_TIMEOUT_MS);
  return info.syntheticrows;
}

/** An unfinalised PCZT from the faucet, with room and a fee for the carrier but no clues. */
export async function draft(
  uri: string,
  carrier: Carrier | "none",
): Promise<{ pczt: Uint8Array; fee: bigint }> {
  const { pczt, fee } = await call<{ pczt: string; fee: number }>(
    "demo_draft",
    [{ uri, carrier }],
    HELPER_TIMEOUT_MS,
  );
  return { pczt: hexToBytes(pczt), fee: BigInt(fee) };
}

/** Has the PCZT proved, signed, verified and mined. */
export function send(pczt: Uint8Array): Promise<{ txid: string; height: number }> {
  return call("demo_send", [bytesToHex(pczt)], HELPER_TIMEOUT_MS);
}
