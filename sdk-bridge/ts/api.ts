/** The public API. Each package's build resolves `#core` to its own binding. */

import { loadCore } from "#core";

import * as carriers from "./carriers.js";
import type { AttachOptions, PaidOutput, RequirementsOptions } from "./carriers.js";
import { caller } from "./core.js";
import * as keys from "./keys.js";
import type { AccountOptions, Keys, NetworkOptions, ViewingKeyOptions } from "./keys.js";
import * as requests from "./requests.js";
import type {
  Carrier,
  PaymentInput,
  PaymentRequest,
  Requirements,
  TransactionShape,
} from "./types.js";

export type { AttachOptions, PaidOutput, RequirementsOptions } from "./carriers.js";
export { OmrError } from "./errors.js";
export type { Listener } from "./events.js";
export type { Fetch, FetchInit, FetchResponse } from "./fetch.js";
export type { AccountOptions, Keys, NetworkOptions, ViewingKeyOptions } from "./keys.js";
export { qrPng, qrSvg, type QrOptions } from "./qr.js";
export { memoryStorage, type WalletStorage } from "./storage.js";
export type {
  Balance,
  Carrier,
  ErrorCode,
  Gap,
  HistoryEntry,
  Network,
  Payment,
  PaymentInput,
  PaymentRequest,
  Pool,
  ProgressPart,
  RequestedPayment,
  Requirements,
  SpendableNote,
  TransactionShape,
  WalletEvent,
} from "./types.js";
export type { Digest, Progress, SyncOptions, WalletOptions } from "./wallet-options.js";
export { openWallet, type SyncResult, type Wallet } from "./wallet.js";

const call = caller(loadCore);

/** The keys of a ZIP 32 account, from a seed of 32 to 252 bytes. The seed is not kept. */
export function deriveKeys(seed: Uint8Array, options: AccountOptions): Promise<Keys> {
  return keys.deriveKeys(call, seed, options);
}

/** The same keys from a Unified Full or Incoming Viewing Key that has an Orchard part. */
export function deriveKeysFromViewingKey(
  viewingKey: string,
  options?: ViewingKeyOptions,
): Promise<Keys> {
  return keys.deriveKeysFromViewingKey(call, viewingKey, options);
}

/** The address with no clue key, for users who opt out of the experimental item. A clue-only one is refused. */
export function removeClueKey(address: string): Promise<string> {
  return requests.removeClueKey(call, address);
}

/** The ZIP 321 URI that asks for one or several payments. */
export function paymentUri(payments: PaymentInput | readonly PaymentInput[]): Promise<string> {
  return requests.paymentUri(call, payments);
}

/** Reads an address or a ZIP 321 URI of up to 64 kB, as pasted or scanned. */
export function parsePayment(text: string, options?: NetworkOptions): Promise<PaymentRequest> {
  return requests.parsePayment(call, text, options);
}

/** What a transaction of this shape needs in order to carry clues, and what that costs. */
export function carrierRequirements(
  carrier: Carrier,
  shape: TransactionShape,
  options?: RequirementsOptions,
): Promise<Requirements> {
  return carriers.carrierRequirements(call, carrier, shape, options);
}

/**
 * Returns `pczt` with a clue for every output that pays one of the `recipients` that has a clue key.
 * Build the PCZT to `carrierRequirements`. Before the IO Finalizer, call this **and `keys.tagChange`**.
 *
 * Each recipient is a payment's `address`. Its `receivingAddress` may have no clue key, and get no clue.
 */
export function attachClues(
  pczt: Uint8Array,
  recipients: readonly string[],
  options: AttachOptions,
): Promise<Uint8Array> {
  return carriers.attachClues(call, pczt, recipients, options);
}

/** The script of a zero-value output with 1 to 16 clues, for wallets with their own builder. */
export function opReturnScript(outputs: readonly PaidOutput[]): Promise<Uint8Array> {
  return carriers.opReturnScript(call, outputs);
}
