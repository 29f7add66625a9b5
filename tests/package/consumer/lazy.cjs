// Prints which modules are loaded after each step of a wallet's life.

const { basename, dirname } = require("node:path");

const sdk = require("zcash-omr");

const { rpcUrl, detectorUrl, seed } = JSON.parse(process.env.ORDER);
const loaded = () =>
  Object.keys(require.cache)
    .filter((path) => basename(dirname(path)) === "wasm")
    .map((path) => basename(path, ".cjs"))
    .sort();

async function main() {
  const { demoChain } = await import("./chain.mjs");
  const steps = { imported: loaded() };
  await sdk.parsePayment("tmEZhbWHTpdKMw5it8YDspUXSMGQyFwovpU");
  steps.parsed = loaded();

  const keys = await sdk.deriveKeys(Buffer.from(seed, "hex"), { network: "regtest" });
  const address = await keys.address();
  await demoChain({ rpcUrl, detectorUrl })("demo_pay", { address, amount: 100_000 });
  const wallet = await sdk.openWallet({ keys, birthday: 1, detector: detectorUrl });
  await wallet.sync();
  steps.synced = loaded();

  await wallet.propose({ address, amount: 1n });
  steps.proposed = loaded();
  console.log(JSON.stringify(steps));
}

void main();
