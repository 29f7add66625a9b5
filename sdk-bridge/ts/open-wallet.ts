/** Puts a wallet together from its state, its syncs and its sends. */

import * as check from "./check.js";
import type { Call, SendCore } from "./core.js";
import { OmrError } from "./errors.js";
import { decode } from "./json.js";
import { walletOpener } from "./keys.js";
import { parameterLoader } from "./sapling.js";
import { Sender } from "./sender.js";
import { memoryStorage, openStorage } from "./storage.js";
import { Syncs } from "./syncs.js";
import { walletTransports } from "./transport.js";
import {
  syncCallbacks,
  syncPlan,
  usualSettings,
  WALLET_FIELDS,
  walletSettings,
} from "./wallet-options.js";
import type { UsualSettings, WalletOptions } from "./wallet-options.js";
import { WalletState } from "./wallet-state.js";
import type { Wallet } from "./wallet.js";
import { watch } from "./watch.js";

export async function openWallet(
  callSend: Call<SendCore>,
  options: WalletOptions,
): Promise<Wallet> {
  const { keys, birthday } = check.fields("options", options, WALLET_FIELDS);
  const { open, account } = walletOpener(keys);
  const [settings, usual] = [walletSettings(options), usualSettings(options)];
  const syncTransports = walletTransports(settings.lightwalletd, options);
  const sending = {
    callSend,
    account,
    network: keys.network,
    transports: walletTransports(settings.lightwalletd, options, 1),
    loadParameters: parameterLoader(options.saplingParameters, options),
  };
  const storage = await openStorage(options.storage ?? memoryStorage());
  try {
    const { native, call } = await open(settings, storage.state);
    const state = await WalletState.of(native, call, storage, birthday);
    const syncs = new Syncs(state, syncTransports, usual);
    return wrap(state, syncs, new Sender({ ...sending, state, syncs }), usual);
  } catch (error) {
    await storage.close().catch(() => undefined);
    throw error;
  }
}

/** Only closures hold the state, so nothing that prints the result can reach the core. */
function wrap(state: WalletState, syncs: Syncs, sender: Sender, usual: UsualSettings): Wallet {
  const watches = new Set<() => void>();
  let closing: Promise<void> | undefined;

  function checkOpen(): void {
    if (closing) throw new OmrError("disposed", "the wallet has been closed");
  }

  async function whileOpen<T>(work: () => Promise<T>): Promise<T> {
    checkOpen();
    return work();
  }

  async function close(): Promise<void> {
    for (const stop of watches) stop();
    const [, handledEvent] = await Promise.all([sender.close(), syncs.close()]);
    await state.close(handledEvent);
  }

  return {
    get birthday() {
      return state.shown.birthday;
    },
    get payments() {
      return state.shown.payments;
    },
    get detectedThrough() {
      return state.shown.detectedThrough;
    },
    get scannedThrough() {
      return state.shown.scannedThrough;
    },
    get balance() {
      return state.shown.balance;
    },
    get history() {
      return state.shown.history;
    },
    get gaps() {
      return state.shown.gaps;
    },
    get isSyncing() {
      return syncs.isSyncing;
    },
    spendableNotes: () =>
      whileOpen(async () => decode(await state.call(() => state.native.spendableNotes()))),
    sync: (options = {}) =>
      whileOpen(() => syncs.sync(syncPlan(usual, options), syncCallbacks(options), options.signal)),
    watch(options = {}) {
      checkOpen();
      const stop = watch(syncs, usual, options);
      watches.add(stop);
      return () => {
        watches.delete(stop);
        stop();
      };
    },
    propose: (request, options = {}) => whileOpen(() => sender.propose(request, options)),
    send: (proposal, options) => whileOpen(() => sender.send(proposal, options)),
    exportPczt: (proposal, options = {}) => whileOpen(() => sender.exportPczt(proposal, options)),
    sendPczt: (signed, options = {}) => whileOpen(() => sender.sendPczt(signed, options)),
    rescan: (height) => whileOpen(() => syncs.rescan(check.integer("height", height))),
    subscribe(listener) {
      checkOpen();
      const unsubscribe = state.log.subscribe(check.callback("listener", listener));
      // A listener that fails now is called again by the next sync, which reports it.
      void Promise.resolve().then(() => syncs.deliver(new Map()));
      return unsubscribe;
    },
    close: () => (closing ??= close()),
  };
}
