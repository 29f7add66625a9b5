/** What an app asks to pay, and the proposal that it gets. */

import * as check from "./check.js";
import { PAYMENT_FIELDS } from "./requests.js";
import type { Carrier, Payee, ProposalTerms, ProposeOrder } from "./types.js";

/**
 * One payment to make.
 *
 * @category Sending
 */
export interface PayInput {
  /** The address to pay. */
  address: string;
  /**
   * The amount in zatoshis. One payment of a proposal may have `"max"`: all that can be spent now,
   * less the fee and the other payments.
   */
  amount: bigint | "max";
  /** Text of at most 512 bytes, for a shielded recipient. */
  memo?: string | null;
  /** A memo that is not text. It is used if there is no `memo`. */
  memoBytes?: Uint8Array | null;
}

/**
 * What to pay: a `zcash:` URI that has its amounts, one payment, or several. For text that may
 * leave an amount open, call {@link parsePayment} first.
 *
 * @category Sending
 */
export type PayRequest = string | PayInput | readonly PayInput[];

/**
 * The options of {@link Wallet.propose}.
 *
 * @category Sending
 */
export interface ProposeOptions {
  /**
   * Where the clues go. With `"none"` there are no clues, and recipients find the payment by their
   * scans.
   *
   * @defaultValue `"shielded"`
   */
  carrier?: Carrier | "none";
  /**
   * Gives a decoy to each shielded recipient without a clue key, to hide who has one.
   *
   * @defaultValue `false`
   */
  decoys?: boolean;
  /**
   * The fee for each ZIP 317 action, in zatoshis. A fee is public, so an unusual rate stands out.
   *
   * @defaultValue The network's rate.
   */
  marginalFee?: bigint;
  /** Aborts the call, which then rejects with `aborted`. */
  signal?: AbortSignal;
}

/**
 * A payment that {@link Wallet.propose} has priced, and that is not yet made. {@link ProposalTerms}
 * lists its fields. {@link Wallet.send} takes this very object, and refuses a copy of it.
 *
 * @category Sending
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
