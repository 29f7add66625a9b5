/** The public API. Each package's build resolves the three cores to its own binding. */

import { loadCore } from "#core";
import { loadKeylessCore } from "#keyless-core";
import { loadSendCore } from "#send-core";

import * as carriers from "./carriers.js";
import type { AttachOptions, PaidOutput, RequirementsOptions } from "./carriers.js";
import { caller } from "./core.js";
import * as keys from "./keys.js";
import type { AccountOptions, Keys, NetworkOptions, ViewingKeyOptions } from "./keys.js";
import * as wallets from "./open-wallet.js";
import * as phrases from "./phrases.js";
import type { PhraseOptions } from "./phrases.js";
import * as requests from "./requests.js";
import * as signer from "./signer.js";
import type { SignOptions } from "./signer.js";
import type {
  Carrier,
  PaymentInput,
  PaymentRequest,
  Requirements,
  TransactionShape,
} from "./types.js";
import type { WalletOptions } from "./wallet-options.js";
import type { Wallet } from "./wallet.js";

export type { SendResult } from "./broadcast.js";
export type { AttachOptions, PaidOutput, RequirementsOptions } from "./carriers.js";
export { OmrError } from "./errors.js";
export type { Listener } from "./events.js";
export type { Fetch, FetchInit, FetchResponse } from "./fetch.js";
export type { AccountOptions, Keys, NetworkOptions, ViewingKeyOptions } from "./keys.js";
export type { PhraseOptions } from "./phrases.js";
export type { PayInput, PayRequest, Proposal, ProposeOptions } from "./proposals.js";
export { qrPng, qrSvg, type QrOptions } from "./qr.js";
export { abridgeAddress } from "./requests.js";
export type { SaplingParameterSource } from "./sapling.js";
export type {
  AbortOptions,
  SendOptions,
  SendPcztOptions,
  SendProgress,
  SendStep,
} from "./send-options.js";
export type { SignOptions } from "./signer.js";
export { memoryStorage, type WalletStorage } from "./storage.js";
export type { SyncResult } from "./syncs.js";
export type {
  AddressKind,
  Balance,
  Carrier,
  Confirmations,
  ErrorCode,
  Gap,
  HistoryEntry,
  Network,
  Payment,
  PaymentInput,
  PaymentRequest,
  Pool,
  ProgressPart,
  Recipient,
  RequestedPayment,
  Requirements,
  Reveal,
  SpendableNote,
  TransactionShape,
  TransactionStatus,
  ViewingKeyKind,
  WalletEvent,
} from "./types.js";
export type { Digest, Progress, SyncOptions, WalletOptions } from "./wallet-options.js";
export type { Wallet } from "./wallet.js";
export type { WatchOptions } from "./watch.js";

// Marked pure, so that a bundler drops a core that an app does not use.
const call = /* @__PURE__ */ caller(loadCore);
const callKeyless = /* @__PURE__ */ caller(loadKeylessCore);
const callSend = /* @__PURE__ */ caller(loadSendCore);

/** A new recovery phrase of 24 English words. Whoever has it can spend the wallet's funds. */
export function newPhrase(): Promise<string> {
  return call((core) => core.newPhrase());
}

/** The 64-byte seed of a BIP 39 phrase, as other Zcash wallets derive it. Wipe it after use. */
export function seedFromPhrase(phrase: string, options?: PhraseOptions): Promise<Uint8Array> {
  return phrases.seedFromPhrase(call, phrase, options);
}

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

/** Opens the wallet in `storage`, or starts a new one at `birthday`. Opening makes no request. */
export function openWallet(options: WalletOptions): Promise<Wallet> {
  return wallets.openWallet(callSend, options);
}

/**
 * Signs the result of `Wallet.exportPczt` where the seed is, as a hardware signer would. **It signs whatever
 * the PCZT pays**, so take one only from a wallet that you trust.
 */
export function signPczt(pczt: Uint8Array, options: SignOptions): Promise<Uint8Array> {
  return signer.signPczt(callSend, pczt, options);
}

/** The address with no clue key, for users who opt out of the experimental item. A clue-only one is refused. */
export function removeClueKey(address: string): Promise<string> {
  return requests.removeClueKey(callKeyless, address);
}

/** The ZIP 321 URI that asks for one or several payments. */
export function paymentUri(payments: PaymentInput | readonly PaymentInput[]): Promise<string> {
  return requests.paymentUri(callKeyless, payments);
}

/** Reads an address or a ZIP 321 URI of up to 64 kB, as pasted or scanned. */
export function parsePayment(text: string, options?: NetworkOptions): Promise<PaymentRequest> {
  return requests.parsePayment(callKeyless, text, options);
}

/** What a transaction of this shape needs in order to carry clues, and what that costs. */
export function carrierRequirements(
  carrier: Carrier,
  shape: TransactionShape,
  options?: RequirementsOptions,
): Promise<Requirements> {
  return carriers.carrierRequirements(callKeyless, carrier, shape, options);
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
