/** The Receive card. */

import type { Remote } from "comlink";
import { explain, formatCount, parseZec } from "../format";
import type { Invoice } from "../model";
import type { WalletApi } from "../worker/wallet.worker";
import { byId, say } from "./dom";

const COPIED_MS = 1500;

/** Starts the card. The result gives the address or request that it shows, if any. */
export async function startReceive(
  api: Remote<WalletApi>,
): Promise<() => Promise<string | undefined>> {
  const qr = byId("qr", HTMLImageElement);
  const clueKey = byId("clue-key", HTMLInputElement);
  const amount = byId("request-amount", HTMLInputElement);
  const memo = byId("request-memo", HTMLInputElement);
  const copy = byId("copy", HTMLButtonElement);

  const settings = await api.loadSettings();
  let shown = Promise.resolve<Invoice | undefined>(undefined);

  function fail(error: unknown): void {
    say("receive-error", explain(error));
  }

  async function draw(): Promise<Invoice | undefined> {
    let invoice: Invoice | undefined;
    try {
      const zatoshis = amount.value.trim() ? parseZec(amount.value) : undefined;
      invoice = await api.invoice(settings, zatoshis, memo.value || undefined);
      qr.src = `data:image/svg+xml,${encodeURIComponent(invoice.qrSvg)}`;
      say("address", invoice.address);
      say(
        "address-facts",
        `Address ${formatCount(settings.addressIndex + 1)} · ${formatCount(invoice.address.length)} characters`,
      );
      say("receive-error", undefined);
    } catch (error) {
      fail(error);
    }
    // A code for an earlier amount must not stay up.
    qr.hidden = copy.disabled = !invoice;
    say(
      "clue-key-hint",
      settings.clueKey
        ? "Lets senders attach a clue. It is experimental; wallets that do not know it can still pay."
        : "Senders cannot attach a clue. Payments still arrive, but no digest finds them ahead of the scan.",
    );
    return invoice;
  }

  /** Draws in turn, so that the last edit is the one left showing. */
  function refresh(): void {
    shown = shown.then(draw);
  }

  function save(): void {
    api.saveSettings(settings).catch(fail);
    refresh();
  }

  async function copyInvoice(): Promise<void> {
    const invoice = await shown;
    if (!invoice) return;
    await navigator.clipboard.writeText(invoice.text);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), COPIED_MS);
  }

  clueKey.checked = settings.clueKey;
  clueKey.addEventListener("change", () => {
    settings.clueKey = clueKey.checked;
    save();
  });
  byId("new-address", HTMLButtonElement).addEventListener("click", () => {
    settings.addressIndex += 1;
    save();
  });
  amount.addEventListener("input", refresh);
  memo.addEventListener("input", refresh);
  copy.addEventListener("click", () => {
    copyInvoice().catch(() => {
      fail("The browser refused the clipboard. Select the address and copy it instead.");
    });
  });

  refresh();
  return async () => (await shown)?.text;
}
