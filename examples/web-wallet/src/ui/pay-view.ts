/** What the Pay card shows: recipients, fees, steps and the receipt. */

import { abridge, formatZec } from "../format";
import type { Inspection, Payee, PayStep, Quotes, Receipt } from "../model";
import { byId, create, say, untrusted } from "./dom";

const STEPS: PayStep[] = ["draft", "clue", "send"];

export function showQuotes(quotes: Quotes): void {
  for (const [carrier, { fee, relayedByDefault }] of Object.entries(quotes)) {
    byId(`quote-${carrier}`, HTMLElement).replaceChildren(
      create("strong", "", `Fee ${formatZec(fee)} ZEC`),
      relayedByDefault
        ? create("span", "relayed small", "Relayed by default")
        : create("span", "unrelayed small", "Not relayed by default"),
    );
  }
}

/** Shows who a request pays, and whether they can get a clue. */
export function showPayees(inspection: Inspection | undefined): void {
  const payees = inspection?.payees ?? [];
  const list = byId("payees", HTMLUListElement);
  list.hidden = payees.length === 0;
  list.replaceChildren(...payees.map((payee) => payeeItem(payee, payees.length > 1)));

  const keyless = payees.filter((payee) => !payee.hasClueKey).length;
  const noClues = keyless > 0 && keyless === payees.length;
  byId("carriers", HTMLFieldSetElement).hidden = noClues;
  let warning: string | undefined;
  if (inspection && keyless > 0) {
    const subject = payees.length > 1 ? "An address in this request" : "This address";
    warning = `${subject} has no clue key. The payment will carry no clue, and its owner's scan will find it as usual.`;
    if (noClues) warning += ` Fee ${formatZec(inspection.quotes.shielded.fee)} ZEC.`;
  }
  say("no-clue-key", warning);
}

function payeeItem(payee: Payee, withDetails: boolean): HTMLLIElement {
  const item = create(
    "li",
    "",
    create("code", "", abridge(payee.address, 10)),
    payee.hasClueKey ? " · has a clue key" : " · no clue key",
  );
  if (payee.isClueOnly) item.append(" · takes only payments with clues");
  if (withDetails) {
    item.append(payee.amount === undefined ? " · no amount" : ` · ${formatZec(payee.amount)} ZEC`);
  }
  for (const text of [payee.label, payee.message, withDetails ? payee.memo : undefined]) {
    if (text) item.append(untrusted(text));
  }
  return item;
}

/** Marks the step in progress, every step as done, or none as begun. */
export function showStep(current: PayStep | "done" | undefined, hasClue = true): void {
  const reached = current === "done" ? STEPS.length : STEPS.findIndex((step) => step === current);
  STEPS.forEach((step, index) => {
    const item = byId(`step-${step}`, HTMLLIElement);
    const skipped = step === "clue" && !hasClue;
    item.classList.toggle("skipped", skipped);
    item.classList.toggle("done", index < reached && !skipped);
    item.ariaCurrent = index === reached ? "step" : null;
  });
}

export function showReceipt(receipt: Receipt | undefined, arrived: boolean): void {
  if (!receipt) {
    say("receipt", undefined);
    return;
  }
  let text = `Mined at height ${String(receipt.height)}, for a fee of ${formatZec(receipt.fee)} ZEC.`;
  if (arrived) text += " It has arrived in this wallet.";
  if (!receipt.hasClue) text += " It carries no clue.";
  say("receipt", text);
}
