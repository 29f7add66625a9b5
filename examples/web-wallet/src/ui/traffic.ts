/** The card of what the detector saw. */

import { formatBytes, formatCount } from "../format";
import type { Exchange, Round, Traffic } from "../model";
import { byId, create, say } from "./dom";

/** By route, and for some routes by the parameter that says what is asked for. */
const PURPOSES: Partial<Record<string, string>> = {
  status: "Where is the tip?",
  blocks: "Block hashes and row counts",
  page: "Bounds of the range",
  records: "Every record in the range, to scan",
  "effects all": "Every spend in the range, and the trees' new nodes",
  "effects top": "The public top of the note trees",
  digest: "Detection key, for an encrypted digest",
  fetch: "Private fetch of a full batch",
  "look-up nullifiers": "Private look-up: which notes are spent?",
  "look-up records": "Private look-up: the change from any spends",
  "look-up sapling-pieces": "Private look-up: witnesses for Sapling notes",
  "look-up ironwood-pieces": "Private look-up: witnesses for Ironwood notes",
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
  const { pathname, searchParams } = new URL(path, location.href);
  const route = pathname.slice(pathname.lastIndexOf("/") + 1);
  const subject = searchParams.get("table") ?? searchParams.get("detail");
  return PURPOSES[subject === null ? route : `${route} ${subject}`] ?? route;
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
