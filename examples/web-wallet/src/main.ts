/** Starts the wallet's worker, and connects the cards to it. */

import { proxy, wrap } from "comlink";
import { explain, formatCount } from "./format";
import type { WalletView } from "./model";
import { showBalance, startBalance } from "./ui/balance";
import { byId, say } from "./ui/dom";
import { showHistory } from "./ui/history";
import { startPay } from "./ui/pay";
import { startReceive } from "./ui/receive";
import { showStatus } from "./ui/status";
import { showTraffic } from "./ui/traffic";
import type { WalletApi } from "./worker/wallet.worker";

function stop(error: unknown): void {
  byId("status", HTMLElement).className = "pill bad";
  say("status", "Stopped");
  say("trouble", `The wallet cannot run. ${explain(error)}`);
}

async function main(): Promise<void> {
  const worker = new Worker(new URL("./worker/wallet.worker.ts", import.meta.url), {
    type: "module",
  });
  worker.addEventListener("error", () => {
    stop("Its worker failed. Reload the page.");
  });
  const api = wrap<WalletApi>(worker);

  api.syntheticRows().then(
    (rows) => {
      say(
        "chain-facts",
        `The demo chain is padded with ${formatCount(rows)} synthetic rows: random ciphertexts with no proofs.`,
      );
    },
    (error: unknown) => {
      say("chain-facts", explain(error));
    },
  );

  startBalance(api);
  const noteHistory = await startPay(api, await startReceive(api));
  await api.watch(
    proxy((view: WalletView) => {
      showStatus(view);
      showBalance(view);
      showHistory(view.history);
      showTraffic(view.traffic);
      noteHistory(view.history);
    }),
  );
}

main().catch(stop);
