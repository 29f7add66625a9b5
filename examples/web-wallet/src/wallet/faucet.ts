/** The demo chain's JSON-RPC. The wallet uses it for test coins, and never to send. */

const QUERY_TIMEOUT_MS = 3000;
const PAY_TIMEOUT_MS = 20_000;

async function call<T>(url: string, method: string, params: unknown[], ms: number): Promise<T> {
  let reply: { result: T; error?: { message: string } | null };
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal: AbortSignal.timeout(ms),
    });
    reply = (await response.json()) as typeof reply;
  } catch (cause) {
    throw new Error("The faucet is not answering.", { cause });
  }
  if (reply.error) throw new Error(`The faucet refused: ${reply.error.message}`);
  return reply.result;
}

export function isDemoChain(url: string): Promise<boolean> {
  return call(url, "getblockcount", [], QUERY_TIMEOUT_MS).then(Number.isInteger, () => false);
}

/** The hash of block 1, which tells one run of the demo chain from another. */
export function demoChainId(url: string): Promise<string | undefined> {
  return call<string>(url, "getblockhash", [1], QUERY_TIMEOUT_MS).catch(() => undefined);
}

export async function askFaucet(url: string, address: string, amount: bigint): Promise<void> {
  const payment = { address, amount: Number(amount), memo: "From the faucet" };
  await call(url, "demo_pay", [payment], PAY_TIMEOUT_MS);
}
