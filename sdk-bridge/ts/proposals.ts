/** What an app asks to pay, and the proposal that it gets. */

import * as check from "./check.js";
import { PAYMENT_FIELDS } from "./requests.js";
import type { Carrier, Payee, ProposalTerms, ProposeOrder } from "./types.js";

/** One payment to make. */
export interface PayInput {
  address: string;
  /** Zatoshis, or for one payment `"max"`: all that can be spent now, less the fee and the others. */
  amount: bigint | "max";
  /** Text of at most 512 bytes. */
  memo?: string | null;
  /** A memo that is not text. Used if there is no `memo`. */
  memoBytes?: Uint8Array | null;
}

/** A ZIP 321 URI that has its amounts, or one or several payments. */
export type PayRequest = string | PayInput | readonly PayInput[];

export interface ProposeOptions {
  /** Where clues go. The default is `"shielded"`. With `"none"`, recipients find it by their scans. */
  carrier?: Carrier | "none";
  /** Give shielded recipients without a clue key a decoy, to hide who has one. Off by default. */
  decoys?: boolean;
  /** ZIP 317's, in zatoshis. The default is the network's. A fee is public, so another stands out. */
  marginalFee?: bigint;
  signal?: AbortSignal;
}

/**
 * A payment that is priced, and not yet made. It locks no note. `send` takes this very object: a copy of it
 * is refused.
 */
export type Proposal = Readonly<ProposalTerms>;

const FIELDS: check.Fields<ProposeOptions> = {
  carrier: true,
  decoys: true,
  marginalFee: true,
  signal: true,
};

/** Each proposal as the core reads it. */
const encodings = new WeakMap<Proposal, Uint8Array>();

export function newProposal(terms: ProposalTerms, encoding: Uint8Array): Proposal {
  encodings.set(terms, encoding);
  return Object.freeze(terms);
}

export function encodingOf(proposal: Proposal): Uint8Array {
  const encoding = encodings.get(proposal);
  if (!encoding) throw check.invalid("proposal", "the object that propose gave");
  return encoding;
}

function payee(payment: PayInput): Payee {
  const { address, amount, memo, memoBytes } = check.fields("a payment", payment, PAYMENT_FIELDS);
  return {
    address: check.text("address", address),
    amount: amount === "max" ? amount : { exact: check.zatoshis("amount", amount) },
    memo: check.optional("memo", memo, check.text),
    memoBytes: check.optional("memoBytes", memoBytes, check.bytes),
  };
}

export function proposeOrder(request: PayRequest, options: ProposeOptions): ProposeOrder {
  const { carrier = "shielded", decoys, marginalFee } = check.fields("options", options, FIELDS);
  check.oneOf("carrier", carrier, ["shielded", "opReturn", "none"]);
  return {
    payees:
      typeof request === "string"
        ? { text: check.text("the request", request) }
        : { list: [request].flat().map(payee) },
    carrier: carrier === "none" ? undefined : carrier,
    decoys: check.flag("decoys", decoys),
    marginalFee: check.optional("marginalFee", marginalFee, check.zatoshis),
  };
}
