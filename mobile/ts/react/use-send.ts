import { useMemo, useSyncExternalStore } from "react";

import type { PayRequest, ProposeOptions, SendOptions } from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { SendFlow, type SendState } from "./send-flow.js";
import type { WalletHandle } from "./use-wallet.js";

/** What {@link useSend} returns. Its calls never reject: a failure is in `error`. */
export interface SendHandle extends SendState {
  /**
   * Prices a payment, as `Wallet.propose` does, and puts the result in `proposal`. It replaces an
   * earlier proposal, and does nothing during a send.
   */
  propose: (request: PayRequest, options?: Omit<ProposeOptions, "signal">) => Promise<void>;
  /**
   * Sends the proposal, signing with `seed`. It acts only when the status is `ready`, so a second tap
   * does nothing. Wipe your copy of the seed afterwards.
   */
  confirm: (options: Omit<SendOptions, "signal" | "onProgress">) => Promise<void>;
  /**
   * Drops the proposal, and goes back to `idle`. During a send it aborts the send instead, which then
   * ends as `ready`, or as `sent` if the transaction was already saved.
   */
  cancel: () => void;
}

/**
 * Holds the state of a screen that pays: one payment at a time, from its proposal to its receipt.
 *
 * Unmounting does not stop a send, but closing the wallet aborts it. When the hook is given another
 * wallet, it starts again at `idle`.
 *
 * @param wallet - The result of {@link useWallet}, or a plain `Wallet`.
 */
export function useSend(wallet: Pick<WalletHandle, "propose" | "send">): SendHandle {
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
