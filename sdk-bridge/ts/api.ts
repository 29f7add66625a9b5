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
export type { TransportOptions } from "./transport.js";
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
  Phase,
  Pool,
  ProgressPart,
  ProposalTerms,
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

/**
 * Makes a recovery phrase of 24 English words. Whoever has it can spend the wallet's funds.
 * JavaScript cannot wipe a string, so hold a phrase only as long as you must.
 *
 * @category Keys
 */
export function newPhrase(): Promise<string> {
  return call((core) => core.newPhrase());
}

/**
 * Gives the 64-byte seed of a BIP 39 phrase, as other Zcash wallets derive it.
 *
 * A wallet never stores the seed. Keep it yourself, give it to each {@link Wallet.send}, and wipe
 * your copy afterwards with `seed.fill(0)`.
 *
 * @throws `invalid_phrase` for a wrong number of words, an unknown word or a bad checksum.
 *
 * @category Keys
 */
export function seedFromPhrase(phrase: string, options?: PhraseOptions): Promise<Uint8Array> {
  return phrases.seedFromPhrase(call, phrase, options);
}

/**
 * Derives the viewing keys of one account from a seed of 32 to 252 bytes. The seed is not kept.
 *
 * @example
 * ```ts
 * const seed = await seedFromPhrase(phrase);
 * const keys = await deriveKeys(seed, { network: "test" });
 * seed.fill(0);
 * ```
 *
 * @throws `invalid_key` if the bytes are still text, such as a phrase, hex or base64 that went
 * through a `TextEncoder`.
 *
 * @category Keys
 */
export function deriveKeys(seed: Uint8Array, options: AccountOptions): Promise<Keys> {
  return keys.deriveKeys(call, seed, options);
}

/**
 * Gives an account's keys without its seed, from a Unified Full or Incoming Viewing Key that has an
 * Orchard or a Sapling part. {@link ViewingKeyKind} says what each shows.
 *
 * If the viewing key has a ZIP 316 expiry, its addresses and exported keys have the same one, and
 * are in that ZIP's Revision 2 (`zu…`). Addresses that share an expiry can be linked by it. Such a
 * key gives no clue-only address, which has no room for an expiry.
 *
 * @category Keys
 */
export function deriveKeysFromViewingKey(
  viewingKey: string,
  options?: ViewingKeyOptions,
): Promise<Keys> {
  return keys.deriveKeysFromViewingKey(call, viewingKey, options);
}

/**
 * Opens the wallet that is saved in `storage`, or starts a new one at `birthday`. Opening makes no
 * request: call {@link Wallet.sync} or {@link Wallet.watch} next.
 *
 * @example
 * ```ts
 * const wallet = await openWallet({ keys, birthday: "now", detector, storage });
 * await wallet.sync();
 * console.log(wallet.balance, wallet.history);
 * await wallet.close();
 * ```
 *
 * @throws `storage_in_use` if another wallet still holds the storage after a second. Tell the user
 * that the wallet is open elsewhere, as in another tab, and try again later.
 * @throws `invalid_state` if the saved state is damaged, is from a later release, or belongs to
 * other keys. The way out of damage is new storage and the phrase. That loses only pending sends,
 * which may still be mined, and what the chain cannot give again.
 * @throws `invalid_argument` on mainnet, if a remote detector has no second operator beside it. See
 * {@link WalletOptions.lightwalletd}.
 *
 * @category Wallet
 */
export function openWallet(options: WalletOptions): Promise<Wallet> {
  return wallets.openWallet(callSend, options);
}

/**
 * Signs the result of {@link Wallet.exportPczt} where the seed is, as a hardware signer would. **It
 * signs whatever the PCZT pays**, so give it only your own wallet's.
 *
 * @category Sending
 */
export function signPczt(pczt: Uint8Array, options: SignOptions): Promise<Uint8Array> {
  return signer.signPczt(callSend, pczt, options);
}

/**
 * Gives the same address without its clue key. An address with a clue key is over 1,000 characters
 * long, and some wallets refuse that, so offer this one beside it. The scan finds payments to
 * either.
 *
 * A clue-only address is refused, since its owner would miss a payment with no clue.
 *
 * @category Addresses and requests
 */
export function removeClueKey(address: string): Promise<string> {
  return requests.removeClueKey(callKeyless, address);
}

/**
 * Makes the `zcash:` URI (ZIP 321) that asks for one or several payments.
 *
 * @example
 * ```ts
 * const uri = await paymentUri({ address, amount: 25_000_000n, memo: "Invoice 17" });
 * const svg = await qrSvg(uri);
 * ```
 *
 * @category Addresses and requests
 */
export function paymentUri(payments: PaymentInput | readonly PaymentInput[]): Promise<string> {
  return requests.paymentUri(callKeyless, payments);
}

/**
 * Reads an address or a `zcash:` URI (ZIP 321) of up to 64 kB, as pasted or scanned. Use it to fill
 * in a form, or to ask for an amount that the text leaves open. It needs no keys.
 *
 * @throws `not_zcash`, `invalid_address`, `invalid_uri`, `invalid_memo` or `wrong_network` for text
 * that cannot be used.
 *
 * @category Addresses and requests
 */
export function parsePayment(text: string, options?: NetworkOptions): Promise<PaymentRequest> {
  return requests.parsePayment(callKeyless, text, options);
}

/**
 * Says how to pad a transaction of this shape so that it can carry clues, and what fee it must pay.
 * {@link attachClues} has an example.
 *
 * @category Your own builder
 */
export function carrierRequirements(
  carrier: Carrier,
  shape: TransactionShape,
  options?: RequirementsOptions,
): Promise<Requirements> {
  return carriers.carrierRequirements(callKeyless, carrier, shape, options);
}

/**
 * Returns `pczt` with a clue for every output that pays one of the `recipients` that has a clue
 * key. A PCZT is Zcash's format for a transaction that is not yet proved and signed.
 *
 * Build the PCZT as {@link carrierRequirements} says. Then call **both this and
 * {@link Keys.tagChange}**, in either order, before the IO Finalizer. Without clues the payments
 * wait for their owners' scans, and a clue-only recipient misses its payment.
 *
 * @param recipients Each payment's whole `address`, and never its
 * {@link RequestedPayment.receivingAddress}, which may have no clue key.
 *
 * @example
 * ```ts
 * const { payments } = await parsePayment(scannedText, { network: "test" });
 * const clues = payments.filter((payment) => payment.clueKey).length;
 * const shape = { ironwoodSpends: 1, ironwoodOutputs: payments.length + 1 };
 * const needs = await carrierRequirements("shielded", shape, { clues });
 *
 * // Build a PCZT that pays each payment's receivingAddress and needs.fee,
 * // with its Ironwood bundle padded to needs.ironwoodActions.
 * const addresses = payments.map((payment) => payment.address);
 * const ready = await attachClues(await keys.tagChange(pczt), addresses, { carrier: "shielded" });
 * // Then finalise, prove and sign it.
 * ```
 *
 * @category Your own builder
 */
export function attachClues(
  pczt: Uint8Array,
  recipients: readonly string[],
  options: AttachOptions,
): Promise<Uint8Array> {
  return carriers.attachClues(call, pczt, recipients, options);
}

/**
 * Makes an OP_RETURN script with 1 to 16 clues. A builder that makes no PCZT can add it as a
 * transparent output of zero value, in place of calling {@link attachClues}. Nodes do not relay
 * such an output by default: see {@link Carrier}.
 *
 * @category Your own builder
 */
export function opReturnScript(outputs: readonly PaidOutput[]): Promise<Uint8Array> {
  return carriers.opReturnScript(call, outputs);
}
