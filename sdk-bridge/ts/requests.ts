/** Addresses and ZIP 321 URIs. */

import * as check from "./check.js";
import type { Call, KeylessCore } from "./core.js";
import { decode, encode } from "./json.js";
import type { NetworkOptions } from "./keys.js";
import type { PaymentInput, PaymentRequest, RequestedPayment } from "./types.js";

/** What `parsePayment` gives can be passed on as it is. */
export const PAYMENT_FIELDS: check.Fields<PaymentInput & RequestedPayment> = {
  address: true,
  amount: true,
  memo: true,
  memoBytes: true,
  label: true,
  message: true,
  otherParameters: true,
  kind: true,
  pool: true,
  clueOnly: true,
  receivingAddress: true,
  clueKey: true,
};

export function parsePayment(
  call: Call<KeylessCore>,
  text: string,
  options: NetworkOptions = {},
): Promise<PaymentRequest> {
  return call(async (core) => {
    check.fields("options", options, { network: true });
    const network = check.optional("network", options.network, check.text);
    return decode(await core.parsePayment(check.text("text", text), network));
  });
}

function parameter(pair: readonly [string, string]): [name: string, value: string] {
  if (check.list("a parameter", pair).length !== 2)
    throw check.invalid("a parameter", "a name and a value");
  return [check.text("a parameter", pair[0]), check.text("a parameter", pair[1])];
}

function fields(payment: PaymentInput): PaymentInput {
  const {
    address,
    amount,
    memo,
    memoBytes,
    label,
    message,
    otherParameters = [],
  } = check.fields("a payment", payment, PAYMENT_FIELDS);
  return {
    address: check.text("address", address),
    amount: check.optional("amount", amount, check.zatoshis),
    memo: check.optional("memo", memo, check.text),
    memoBytes: check.optional("memoBytes", memoBytes, check.bytes),
    label: check.optional("label", label, check.text),
    message: check.optional("message", message, check.text),
    otherParameters: check.list("otherParameters", otherParameters).map(parameter),
  };
}

export function paymentUri(
  call: Call<KeylessCore>,
  payments: PaymentInput | readonly PaymentInput[],
): Promise<string> {
  return call((core) => core.paymentUri(encode([payments].flat().map(fields))));
}

export function removeClueKey(call: Call<KeylessCore>, address: string): Promise<string> {
  return call((core) => core.removeClueKey(check.text("address", address)));
}

/** ZIP 316 asks for at least 20 characters from the start, which are what a forger must match. */
const ABRIDGED_START = 20;
const ABRIDGED_END = 6;
/** A transparent address has 35 characters, and is shown whole. */
const LONGEST_WHOLE = 40;

/**
 * Shortens an address for a list, to its prefix, the next 20 characters and its last 6. Show the
 * whole of an address that the user is to check.
 *
 * @category Addresses and requests
 */
export function abridgeAddress(address: string): string {
  const whole = check.text("address", address).trim();
  // A prefix such as `uregtest1` is the same in every address, so it does not count.
  const start = (/^[a-z]{1,15}1/i.exec(whole)?.[0].length ?? 0) + ABRIDGED_START;
  if (whole.length <= Math.max(LONGEST_WHOLE, start + 1 + ABRIDGED_END)) return whole;
  return `${whole.slice(0, start)}…${whole.slice(-ABRIDGED_END)}`;
}
