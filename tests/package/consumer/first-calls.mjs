// The first call into each module, and how it ends. None gets as far as a request.

import * as sdk from "zcash-omr";
import { lookUpNames } from "zcash-omr/directory";
import { openVault } from "zcash-omr/vault";

const options = { network: "test", detector: "http://127.0.0.1" };
const CALLS = {
  keyless: () => sdk.parsePayment("not a payment"),
  wallet: () => sdk.seedFromPhrase("not a phrase"),
  send: () => sdk.signPczt(new Uint8Array(8), { seed: new Uint8Array(32), network: "test" }),
  directory: () => lookUpNames(["n".repeat(300)], options),
  vault: () => openVault(new Uint8Array(3), options),
};

globalThis.firstCalls = async ({ worker } = {}) => {
  if (worker) sdk.configureWorkers(() => new Worker(worker));
  const errors = {};
  for (const [name, call] of Object.entries(CALLS))
    errors[name] = await call().catch(({ code, message }) => `${code}: ${message}`);
  return { errors };
};
