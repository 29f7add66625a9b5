import { useMemo, useSyncExternalStore } from "react";

import * as check from "../../../sdk-bridge/ts/check.js";
import { SendFlow, type Payer, type SendState } from "./send-flow.js";

export interface SendHandle extends SendState {
  /** As `Wallet.propose`. It replaces an earlier proposal, and does nothing during a send. */
  propose: SendFlow["propose"];
  /** Sends the proposal if it is `ready`, so a second tap does nothing. Wipe your seed afterwards. */
  confirm: SendFlow["confirm"];
  /** Goes back to `idle`. A send under way ends as `ready`, or as `sent` if it was too late to stop. */
  cancel: () => void;
}

/**
 * The state of a screen that pays from the result of `useWallet`, or from a `Wallet`. Its calls never
 * reject: failures are in `error`. Another wallet starts afresh, and unmounting stops no send.
 */
export function useSend(wallet: Payer): SendHandle {
  const { propose, send } = check.object("wallet", wallet);
  check.callback("wallet.propose", propose);
  check.callback("wallet.send", send);
  const flow = useMemo(() => new SendFlow({ propose, send }), [propose, send]);
  const state = useSyncExternalStore(flow.subscribe, flow.snapshot, flow.snapshot);
  return useMemo(
    () => ({ ...state, propose: flow.propose, confirm: flow.confirm, cancel: flow.cancel }),
    [state, flow],
  );
}
