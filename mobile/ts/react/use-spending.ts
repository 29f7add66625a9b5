/** A wallet's calls for sending, made to keep a session's state up to date. */

import { useMemo, type RefObject } from "react";

import type { SendProgress, Wallet } from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { OmrError } from "../../../sdk-bridge/ts/errors.js";
import type { Session } from "./session.js";

export type Spending = {
  [Name in "propose" | "send" | "exportPczt" | "sendPczt"]: Wallet[Name];
};

interface Reporting {
  onProgress?: (progress: SendProgress) => void;
}

export function useSpending(
  latest: RefObject<Session | undefined>,
  open: Session["open"] | null,
): Spending {
  return useMemo((): Spending => {
    // A call that was kept from one account never spends from the next.
    const session = (): Session | undefined =>
      latest.current?.open === open ? latest.current : undefined;

    async function run<T>(call: (wallet: Wallet) => Promise<T>): Promise<T> {
      // An open wallet is called at once, since it copies a seed that the app may then wipe.
      if (!session()?.current) {
        // A child's effects run just before the one that starts the session.
        await Promise.resolve();
        await session()?.opened();
      }
      const wallet = session()?.current;
      if (!wallet) throw new OmrError("disposed", "the wallet is not open");
      try {
        return await call(wallet);
      } finally {
        session()?.refresh();
      }
    }

    /** A send is in the history before it is broadcast, which may take long. */
    function refreshing<Options extends Reporting>(options: Options): Options {
      const { onProgress } = check.record("options", options);
      check.optional("onProgress", onProgress, check.callback);
      const report = (progress: SendProgress): void => {
        session()?.refresh();
        onProgress?.(progress);
      };
      return { ...options, onProgress: report };
    }

    return {
      propose: (request, options) => run((wallet) => wallet.propose(request, options)),
      send: (proposal, options) => run((wallet) => wallet.send(proposal, refreshing(options))),
      exportPczt: (...args) => run((wallet) => wallet.exportPczt(...args)),
      sendPczt: (pczt, options = {}) => run((wallet) => wallet.sendPczt(pczt, refreshing(options))),
    };
  }, [latest, open]);
}
