/** The card of what the detector saw. */

import { formatBytes, formatCount } from "../format";
import type { Exchange, Round, Traffic } from "../model";
import { byId, create, say } from "./dom";

/** By the last part of the path. */
const PURPOSES: Partial<Record<string, string>> = {
  status: "Where is the tip?",
  blocks: "Block hashes and row counts",
  page: "Bounds of the range",
  digest: "Detection key, for an encrypted digest",
  fetch: "Private fetch of a full batch of payments",
  markers: "Public markers of every spend and change tag",
  shards: "The public tops of the note trees",
  pieces: "Every piece of the note trees in the range",
  "fetch-pieces": "Private fetch of a full batch of tree pieces",
  summary: "A hash of the blocks, to check them by",
  GetTreeState: "The public edge of the note trees",
  GetBlockRange: "Compact blocks, to scan",
  "fetch-details": "Private fetch of a full batch of memos or change",
  details: "Every memo in the range",
};

let drawn = "";

export function showTraffic({ requests, sent, received, idleRequests, rounds }: Traffic): void {
  say("request-count", formatCount(requests));
  say("bytes-sent", formatBytes(sent));
  say("bytes-received", formatBytes(received));
  say(
    "idle-checks",
    idleRequests > 0
      ? `Requests between searches, to look for new blocks: ${formatCount(idleRequests)}.`
      : undefined,
  );

  // Drawing again would close what the user has opened.
  const latest = JSON.stringify(rounds);
  if (latest === drawn) return;
  drawn = latest;
  byId("rounds", HTMLElement).replaceChildren(
    ...rounds.map((round, index) => roundDetails(round, index === 0)),
  );
}

function roundDetails({ number, exchanges }: Round, open: boolean): HTMLDetailsElement {
  const bytes = exchanges.reduce((sum, { sent, received }) => sum + sent + received, 0);
  const headings = ["Request", "Sent", "Received"].map((text) => create("th", "", text));
  const details = create(
    "details",
    "",
    create(
      "summary",
      "",
      `Search ${formatCount(number)}`,
      create("span", "tag", ` · ${formatCount(exchanges.length)} requests · ${formatBytes(bytes)}`),
    ),
    create(
      "table",
      "",
      create("thead", "", create("tr", "", ...headings)),
      create("tbody", "", ...exchanges.map(exchangeRow)),
    ),
  );
  details.open = open;
  return details;
}

function purposeOf(path: string): string {
  const { pathname } = new URL(path, location.href);
  const route = pathname.slice(pathname.lastIndexOf("/") + 1);
  return PURPOSES[route] ?? route;
}

function exchangeRow({ method, path, sent, received, status }: Exchange): HTMLTableRowElement {
  let answer = formatBytes(received);
  if (status === undefined) answer = "…";
  else if (status !== 200) answer = `HTTP ${String(status)}`;
  return create(
    "tr",
    "",
    create("td", "", purposeOf(path), create("code", "", `${method} ${path}`)),
    create("td", "", formatBytes(sent)),
    create("td", "", answer),
  );
}
