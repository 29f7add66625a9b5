/** The Pay card's look-up of a name. */

import type { Remote } from "comlink";
import { explain } from "../format";
import type { WalletApi } from "../worker/wallet.worker";
import { byId, say } from "./dom";

/**
 * `setRecipient` fills the address field. The result is to be called when anything else changes that
 * field, so that a name never stands beside an address that is not its own.
 */
export function startName(
  api: Remote<WalletApi>,
  setRecipient: (text: string) => void,
): () => void {
  const name = byId("name", HTMLInputElement);
  const button = byId("look-up-name", HTMLButtonElement);
  /** Counts changes, so that a late answer is dropped. */
  let edits = 0;

  function reset(): void {
    edits++;
    say("name-status", undefined);
  }

  async function lookUp(): Promise<void> {
    const asked = edits;
    button.disabled = true;
    say("name-status", "Looking it up privately…");
    const [address, status] = await api.addressOf(name.value).then(
      (found) =>
        found
          ? [found, "Found. The detector did not see the name, but you trust it for the address."]
          : ["", "The directory has no such name."],
      (error: unknown) => ["", explain(error)],
    );
    button.disabled = false;
    if (asked !== edits) return;
    setRecipient(address ?? "");
    say("name-status", status);
  }

  button.addEventListener("click", () => void lookUp());
  name.addEventListener("input", () => {
    reset();
    setRecipient("");
  });
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    button.click();
  });
  return () => {
    reset();
    name.value = "";
  };
}
