/** Addresses and ZIP 321 URIs. */

import * as check from "./check.js";
import type { Call } from "./core.js";
import { revive, toHex } from "./json.js";
import type { NetworkOptions } from "./keys.js";

/** A payment to ask for. */
export interface PaymentInput {
  address: string;
  /** Zatoshis. Without it, the payer chooses. */
  amount?: bigint | null;
  /** Text of at most 512 bytes. */
  memo?: string | null;
  /** A memo that is not text. Used if there is no `memo`. */
  memoBytes?: Uint8Array | null;
  label?: string | null;
  message?: string | null;
  otherParameters?: readonly (readonly [name: string, value: string])[];
}

/** A payment that was asked for. Its texts are a stranger's: show them only as text. */
export interface RequestedPayment {
  address: string;
  /** `null` if the address has none that this release knows. It can still be paid. */
  clueKey: Uint8Array | null;
  amount: bigint | null;
  /** `null` if there is no memo, or it is not text. */
  memo: string | null;
  /** All 512 bytes of the memo. */
  memoBytes: Uint8Array | null;
  label: string | null;
  message: string | null;
  /** Parameters that ZIP 321 does not define. */
  otherParameters: [name: string, value: string][];
}

export interface PaymentRequest {
  /** At least one. */
  payments: RequestedPayment[];
}

export function parsePayment(
  call: Call,
  text: string,
  options: NetworkOptions = {},
): Promise<PaymentRequest> {
  return call(async (core) => {
    const network = check.optional("network", check.object("options", options).network, check.text);
    const json = await core.parsePayment(check.text("text", text), network);
    return { payments: revive(json) as RequestedPayment[] };
  });
}

function fields(payment: PaymentInput): object {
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
    memoBytes: check.optional("memoBytes", memoBytes, (name, value) =>
      toHex(check.bytes(name, value)),
    ),
    label: check.optional("label", label, check.text),
    message: check.optional("message", message, check.text),
    otherParameters: check
      .list("otherParameters", otherParameters)
      .map((pair) =>
        check.list("a parameter", pair).map((part) => check.text("a parameter", part)),
      ),
  };
}

export function paymentUri(
  call: Call,
  payments: PaymentInput | readonly PaymentInput[],
): Promise<string> {
  return call((core) => core.paymentUri(JSON.stringify([payments].flat().map(fields))));
}

export function removeClueKey(call: Call, address: string): Promise<string> {
  return call((core) => core.removeClueKey(check.text("address", address)));
}
