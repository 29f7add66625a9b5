/** The sender's side: reads a request, prices it, and attaches its clues. */

import { attachClues, carrierRequirements, parsePayment, paymentUri } from "zcash-omr";
import { lookUpNames } from "zcash-omr/directory";
import type { Carrier, Inspection, Order, Payee, PayStep, Quote, Quotes, Receipt } from "../model";
import * as chain from "./chain";
import { DETECTOR_URL, NETWORK } from "./config";

const P2PKH_OUTPUT_BYTES = 34;
/** Builders pad a Sapling bundle to this many outputs. */
const MIN_SAPLING_OUTPUTS = 2;

async function read(text: string): Promise<Payee[]> {
  const { payments } = await parsePayment(text, { network: NETWORK });
  return payments.map((payment) => ({
    address: payment.address,
    hasClueKey: Boolean(payment.clueKey),
    isClueOnly: payment.clueOnly,
    amount: payment.amount ?? undefined,
    memo: payment.memo ?? (payment.memoBytes ? "" : undefined),
    label: payment.label ?? undefined,
    message: payment.message ?? undefined,
  }));
}

/**
 * Prices the helper's transaction: one Ironwood spend, the payments, and change. A Unified Address
 * is taken to have an Orchard receiver; the receipt has the fee that was paid.
 */
async function quote(payees: Pick<Payee, "address" | "hasClueKey">[]): Promise<Quotes> {
  const count = (prefix: string) =>
    payees.filter(({ address }) => address.startsWith(prefix)).length;
  const sapling = count("z");
  const shape = {
    ironwoodSpends: 1,
    ironwoodOutputs: count("u") + 1,
    saplingOutputs: sapling && Math.max(sapling, MIN_SAPLING_OUTPUTS),
    transparentOutputBytes: count("t") * P2PKH_OUTPUT_BYTES,
  };
  const clues = payees.filter((payee) => payee.hasClueKey).length;
  const by = async (carrier: Carrier): Promise<Quote> => {
    const { fee, relayedByDefault } = await carrierRequirements(carrier, shape, { clues });
    return { fee, relayedByDefault };
  };
  return { shielded: await by("shielded"), opReturn: await by("opReturn") };
}

/** The price of one payment to a Unified Address with a clue key. */
export function typicalQuotes(): Promise<Quotes> {
  return quote([{ address: "u", hasClueKey: true }]);
}

/** A name's address, if the detector's directory lists it. */
export async function addressOf(name: string): Promise<string | undefined> {
  const [address] = await lookUpNames([name], {
    detector: DETECTOR_URL,
    network: NETWORK,
    retries: 1,
  });
  return address ?? undefined;
}

export async function inspect(text: string): Promise<Inspection> {
  const payees = await read(text);
  return { payees, quotes: await quote(payees) };
}

export async function pay(order: Order, onStep: (step: PayStep) => void): Promise<Receipt> {
  const payees = await read(order.text);
  const hasClue = payees.some((payee) => payee.hasClueKey);

  onStep("draft");
  const draft = await chain.draft(await uriOf(order), hasClue ? order.carrier : "none");
  let { pczt } = draft;
  if (hasClue) {
    onStep("clue");
    const addresses = payees.map((payee) => payee.address);
    pczt = await attachClues(pczt, addresses, { carrier: order.carrier });
  }
  // A wallet that spends its own notes calls `keys.tagChange` here. The faucet has tagged its own.
  onStep("send");
  return { ...(await chain.send(pczt)), fee: draft.fee, hasClue };
}

/** The request as a URI, with what the user typed in its one payment. */
async function uriOf({ text, amount, memo }: Order): Promise<string> {
  const { payments } = await parsePayment(text, { network: NETWORK });
  return paymentUri(
    payments.map((payment) => ({
      ...payment,
      amount: payment.amount ?? amount,
      memo: payment.memoBytes ? null : memo,
    })),
  );
}
