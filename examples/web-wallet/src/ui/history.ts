/** The list of transactions, newest first. */

import { abridge, formatZec } from "../format";
import type { Entry } from "../model";
import { byId, create, untrusted } from "./dom";

let items = new Map<string, HTMLLIElement>();

/** Items stay in place, so that only a new or changed one is animated and announced. */
export function showHistory(history: Entry[]): void {
  byId("no-history", HTMLElement).hidden = history.length > 0;
  const stale = items;
  items = new Map();
  // A memo can come late, so a changed item can belong anywhere.
  let older: HTMLLIElement | null = null;
  for (const entry of history) {
    const { height, txid, received, change, spent, isPending, memos, hasUnknownMemo } = entry;
    const key = [
      height,
      txid,
      received,
      change,
      spent,
      isPending,
      memos.length,
      hasUnknownMemo,
    ].join("/");
    older =
      stale.get(key) ?? byId("history", HTMLUListElement).insertBefore(entryItem(entry), older);
    items.set(key, older);
    stale.delete(key);
  }
  for (const item of stale.values()) item.remove();
}

function entryItem(entry: Entry): HTMLLIElement {
  const { height, txid, received, change, spent, isPending, memos, hasUnknownMemo } = entry;
  const net = received + change - spent;
  const item = create("li", "");
  if (net < 0n) {
    item.append(
      create("strong", "", `−${formatZec(-net)} ZEC`),
      isPending
        ? create("span", "unsettled small", "Sent. Change may still come back")
        : create("span", "muted small", "Sent, fee included"),
    );
  } else {
    item.append(create("strong", "gain", `+${formatZec(net)} ZEC`));
  }
  const place = create("span", "muted small", `Height ${String(height)}`);
  if (txid !== null) {
    const hash = create("code", "", abridge(txid, 6));
    hash.title = txid;
    place.append(" · ", hash);
  }
  item.append(...memos.map(untrusted));
  if (hasUnknownMemo) item.append(create("span", "unsettled small", "Memo unknown"));
  item.append(place);
  return item;
}
