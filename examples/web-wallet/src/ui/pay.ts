/** The Pay card's form. */

import { proxy, type Remote } from "comlink";
import { explain, formatZec, parseZec } from "../format";
import type { Entry, Inspection, Order, Payee, PayStep, Receipt } from "../model";
import type { WalletApi } from "../worker/wallet.worker";
import { byId, say } from "./dom";
import { startName } from "./name";
import { showPayees, showQuotes, showReceipt, showStep } from "./pay-view";
import { scan } from "./scanner";

/** Starts the card. The result takes the wallet's history, to tell when a payment arrives. */
export async function startPay(
  api: Remote<WalletApi>,
  ownRequest: () => Promise<string | undefined>,
): Promise<(history: Entry[]) => void> {
  const form = byId("pay-form", HTMLFormElement);
  const fields = byId("pay-fields", HTMLFieldSetElement);
  const recipient = byId("recipient", HTMLInputElement);
  const amount = byId("amount", HTMLInputElement);
  const memo = byId("memo", HTMLInputElement);
  const send = byId("send", HTMLButtonElement);

  const typicalQuotes = await api.typicalQuotes();
  let inspected = Promise.resolve<Inspection | undefined>(undefined);
  let receipt: Receipt | undefined;
  let history: Entry[] = [];

  /** Shows a problem and marks the field at fault, or clears both. */
  function complain(problem?: unknown, culprit?: HTMLElement): void {
    say("pay-error", problem === undefined ? undefined : explain(problem));
    for (const field of [recipient, amount]) field.ariaInvalid = String(field === culprit);
  }

  async function inspect(): Promise<Inspection | undefined> {
    const text = recipient.value.trim();
    let inspection: Inspection | undefined;
    try {
      if (text) inspection = await api.inspect(text);
      complain();
    } catch (error) {
      complain(error, recipient);
    }
    const [payee, ...others] = inspection?.payees ?? [];
    byId("pay-details", HTMLElement).hidden = others.length > 0;
    fix(amount, payee?.amount === undefined ? undefined : formatZec(payee.amount));
    fix(memo, payee?.memo);
    showPayees(inspection);
    showQuotes(inspection?.quotes ?? typicalQuotes);
    return inspection;
  }

  /** Inspects in turn, so that the last edit is the one left showing. */
  function recipientChanged(): void {
    inspected = inspected.then(inspect);
  }

  function setRecipient(text: string): void {
    recipient.value = text;
    recipientChanged();
  }

  const clearName = startName(api, setRecipient);

  async function fillRecipient(source: Promise<string | undefined>): Promise<void> {
    const text = await source;
    if (text === undefined) return;
    clearName();
    setRecipient(text);
  }

  /** The form as an order, unless it has a mistake. */
  function readOrder(payees: Payee[]): Order | undefined {
    const typed = (field: HTMLInputElement) => payees.length === 1 && !field.readOnly;
    try {
      return {
        text: recipient.value.trim(),
        amount: typed(amount) ? parseZec(amount.value) : undefined,
        memo: typed(memo) && memo.value ? memo.value : undefined,
        carrier: new FormData(form).get("carrier") === "opReturn" ? "opReturn" : "shielded",
      };
    } catch (error) {
      complain(error, amount);
      amount.focus();
      return undefined;
    }
  }

  async function submit(): Promise<void> {
    const inspection = await (inspected = inspected.then(inspect));
    if (fields.disabled) return;
    if (!inspection) {
      if (!recipient.value.trim()) complain("Paste or scan an address first.", recipient);
      recipient.focus();
      return;
    }
    const order = readOrder(inspection.payees);
    if (!order) return;

    const hasClue = inspection.payees.some((payee) => payee.hasClueKey);
    fields.disabled = true;
    send.textContent = "Sending…";
    receipt = undefined;
    refreshReceipt();
    try {
      // Steps come on a channel of their own, so one can trail the result.
      const onStep = (step: PayStep) => {
        if (fields.disabled) showStep(step, hasClue);
      };
      receipt = await api.pay(order, proxy(onStep));
      showStep("done", hasClue);
      amount.value = memo.value = "";
      clearName();
      setRecipient("");
    } catch (error) {
      showStep(undefined);
      complain(error);
    }
    fields.disabled = false;
    send.textContent = "Send payment";
    if (document.activeElement === document.body) send.focus({ preventScroll: true });
    refreshReceipt();
  }

  function refreshReceipt(): void {
    showReceipt(
      receipt,
      history.some((entry) => entry.txid === receipt?.txid && entry.received > 0n),
    );
  }

  recipient.addEventListener("input", () => {
    clearName();
    recipientChanged();
  });
  byId("scan", HTMLButtonElement).addEventListener("click", () => void fillRecipient(scan()));
  byId("pay-self", HTMLButtonElement).addEventListener(
    "click",
    () => void fillRecipient(ownRequest()),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void submit();
  });

  recipientChanged();
  return (entries) => {
    history = entries;
    refreshReceipt();
  };
}

/** Locks a field to the request's value, or hands it back to the user. */
function fix(field: HTMLInputElement, value: string | undefined): void {
  if (value !== undefined || field.readOnly) field.value = value ?? "";
  field.readOnly = value !== undefined;
}
