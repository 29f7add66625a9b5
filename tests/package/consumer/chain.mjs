// The demo chain's JSON-RPC.

/** Returns a function that makes a call, and waits until the detector has the chain's tip. */
export function demoChain({ rpcUrl, detectorUrl }) {
  async function rpc(method, ...params) {
    const response = await fetch(rpcUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 0, method, params }),
    });
    const { result, error } = await response.json();
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  const followed = async () => (await (await fetch(`${detectorUrl}/v1/status`)).json()).tip_height;

  return async (method, ...params) => {
    const result = await rpc(method, ...params);
    const tip = await rpc("getblockcount");
    while ((await followed()) < tip) await new Promise((resolve) => setTimeout(resolve, 20));
    return result;
  };
}
