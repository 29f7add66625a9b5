/** The sender's side: reads a request, prices it, and attaches its clues. */

import {
  attachClues,
  carrierRequirements,
  parsePayment,
  paymentUri,
  type Carrier,
  type PaymentRequest,
  type RequestedPayment,
} from "react-native-zcash-omr";

import { parseZec } from "../format";
import * as chain from "./chain";

const P2PKH_OUTPUT_BYTES = 34;
/** Builders pad a Sapling bundle to this many outputs. */
const MIN_SAPLING_OUTPUTS = 2;

export interface Quote {
  payments: RequestedPayment[];
  clues: number;
  fees: Record<Carrier, bigint>;
}

/** What the user typed, for the payments that leave it open. */
export interface Order {
  amount: string;
  memo: string;
  carrier: Carrier;
}

export type PayStep = "draft" | "clue" | "send";

export interface Receipt extends chain.Mined {
  amount: bigint;
  fee: bigint;
  clues: number;
}

export function parse(text: string): Promise<PaymentRequest> {
  return parsePayment(text, { network: chain.NETWORK });
}

/** Transparent addresses take no memo. */
export function wantsMemo(payment: RequestedPayment): boolean {
  return payment.memoBytes === null && !payment.address.startsWith("t");
}

/**
 * Prices the helper's transaction: one Ironwood spend, the payments, and change. A Unified Address
 * is taken to have an Orchard receiver; the receipt has the fee that was paid.
 */
export async function quote(text: string): Promise<Quote> {
  const { payments } = await parse(text);
  const count = (prefix: string) => payments.filter((to) => to.address.startsWith(prefix)).length;
  const shape = {
    ironwoodSpends: 1,
    ironwoodOutputs: count("u") + 1,
    saplingOutputs: count("z") && Math.max(count("z"), MIN_SAPLING_OUTPUTS),
    transparentOutputBytes: count("t") * P2PKH_OUTPUT_BYTES,
  };
  const clues = payments.filter((payment) => payment.clueKey).length;
  const fee = async (by: Carrier) => (await carrierRequirements(by, shape, { clues })).fee;
  return {
    payments,
    clues,
    fees: { shielded: await fee("shielded"), opReturn: await fee("opReturn") },
  };
}

export async function pay(
  chainUrl: string,
  { payments, clues }: Quote,
  { amount, memo, carrier }: Order,
  onStep: (step: PayStep) => void,
): Promise<Receipt> {
  const filled = payments.map((payment) => ({
    ...payment,
    amount: payment.amount ?? parseZec(amount),
    memo: wantsMemo(payment) && memo ? memo : null,
  }));
  const uri = await paymentUri(filled);

  onStep("draft");
  const draft = await chain.draft(chainUrl, uri, clues > 0 ? carrier : "none");
  let pczt: Uint8Array = draft.pczt;
  if (clues > 0) {
    onStep("clue");
    const recipients = payments.map((payment) => payment.address);
    pczt = await attachClues(pczt, recipients, { carrier });
  }
  // A wallet that spends its own notes calls `keys.tagChange` here. The faucet has tagged its own.
  onStep("send");
  const total = filled.reduce((sum, payment) => sum + payment.amount, 0n);
  return { ...(await chain.send(chainUrl, pczt)), amount: total, fee: draft.fee, clues };
}
