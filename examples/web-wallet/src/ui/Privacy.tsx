import { formatBytes, formatCount } from "../format";
import { latest, totals, type Totals } from "../wallet/traffic";
import { Card, Fact } from "./parts/display";

/** By the last part of the path. */
const PURPOSES: Partial<Record<string, string>> = {
  status: "Where is the tip?",
  GetLightdInfo: "Which chain is this?",
  GetLatestBlock: "Where is the tip?",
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
  GetMempoolTx: "Every transaction that waits for a block",
  SendTransaction: "Your own transaction, to broadcast",
};

function purposeOf(route: string): string {
  if (route.includes("/directory/")) return "Private look-up of a name";
  return PURPOSES[route.slice(route.lastIndexOf("/") + 1)] ?? route;
}

const NONE: Totals = { requests: 0, sent: 0, received: 0 };

function add(a: Totals, b: Totals): Totals {
  return {
    requests: a.requests + b.requests,
    sent: a.sent + b.sent,
    received: a.received + b.received,
  };
}

export function Privacy() {
  const rows = new Map<string, Totals>();
  for (const [route, counts] of totals.value) {
    const purpose = purposeOf(route);
    rows.set(purpose, add(rows.get(purpose) ?? NONE, counts));
  }
  const all = [...rows.values()].reduce(add, NONE);

  return (
    <Card title="What the detector saw">
      <dl class="figures">
        <Fact name="Requests">{formatCount(all.requests)}</Fact>
        <Fact name="Sent">{formatBytes(all.sent)}</Fact>
        <Fact name="Received">{formatBytes(all.received)}</Fact>
      </dl>
      <p class="hint">
        Counted since this page opened. A sync makes the same requests whether or not you were paid.
        The detector does see your IP address, your timing, the range of blocks, that you looked up
        a name, any transaction that you send through it, and any download of memos that you ask
        for.
      </p>
      <table>
        <thead>
          <tr>
            <th>Purpose</th>
            <th>Times</th>
            <th>Sent</th>
            <th>Received</th>
          </tr>
        </thead>
        <tbody>
          {[...rows].map(([purpose, { requests, sent, received }]) => (
            <tr key={purpose}>
              <td>{purpose}</td>
              <td>{formatCount(requests)}</td>
              <td>{formatBytes(sent)}</td>
              <td>{formatBytes(received)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <details>
        <summary>The latest requests</summary>
        <pre tabIndex={0}>{latest.value.join("\n")}</pre>
      </details>
    </Card>
  );
}
