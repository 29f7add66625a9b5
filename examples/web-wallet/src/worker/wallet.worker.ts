/** The worker that holds the keys. All of the SDK runs here, and none of it on the page's thread. */

import { expose } from "comlink";
import { deriveKeys, paymentUri, qrSvg, removeClueKey, type Keys } from "zcash-omr";
import type { Invoice, Settings, WalletView } from "../model";
import { syntheticRows } from "./chain";
import { NETWORK } from "./config";
import { addressOf, inspect, pay, typicalQuotes } from "./pay";
import { loadSeed, loadSettings, saveSettings } from "./profile";
import { recover, watch } from "./watch";

let derived: Promise<Keys> | undefined;

function keys(): Promise<Keys> {
  return (derived ??= loadSeed().then((seed) =>
    deriveKeys(seed, { network: NETWORK, account: 0 }).finally(() => seed.fill(0)),
  ));
}

async function invoice(settings: Settings, amount?: bigint, memo?: string): Promise<Invoice> {
  const withClueKey = await (await keys()).address(settings.addressIndex);
  const address = settings.clueKey ? withClueKey : await removeClueKey(withClueKey);
  const bare = amount === undefined && memo === undefined;
  const text = bare ? address : await paymentUri({ address, amount, memo });
  return { address, text, qrSvg: await qrSvg(text) };
}

const api = {
  loadSettings,
  saveSettings,
  invoice,
  typicalQuotes,
  addressOf,
  inspect,
  pay,
  syntheticRows,
  recover,
  watch: async (report: (view: WalletView) => void) => watch(await keys(), report),
};

export type WalletApi = typeof api;

expose(api);
