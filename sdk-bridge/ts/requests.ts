/** Addresses and ZIP 321 URIs. */

import * as check from "./check.js";
import type { Call } from "./core.js";
import { decode, encode } from "./json.js";
import type { NetworkOptions } from "./keys.js";
import type { PaymentInput, PaymentRequest } from "./types.js";

export function parsePayment(
  call: Call,
  text: string,
  options: NetworkOptions = {},
): Promise<PaymentRequest> {
  return call(async (core) => {
    const network = check.optional("network", check.object("options", options).network, check.text);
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
  } = check.object("a payment", payment);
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
  call: Call,
  payments: PaymentInput | readonly PaymentInput[],
): Promise<string> {
  return call((core) => core.paymentUri(encode([payments].flat().map(fields))));
}

export function removeClueKey(call: Call, address: string): Promise<string> {
  return call((core) => core.removeClueKey(check.text("address", address)));
}
