/** Giving a saved transaction to the network. */

import { OmrError } from "./errors.js";
import type { Transports } from "./transport.js";
import type { WalletState } from "./wallet-state.js";

/**
 * What a send gives once its transaction is saved.
 *
 * @category Sending
 */
export interface SendResult {
  /**
   * The transaction's id, as explorers show it. Draw a receipt from the entry in
   * {@link Wallet.history} with this id, since that follows a reorg or an expiry.
   */
  txid: string;
  /**
   * Whether a node has said that it has the transaction. If not, **the payment is still under way**: it is
   * saved, and each sync broadcasts it again until it is mined or expires.
   */
  isBroadcast: boolean;
}

export interface BroadcastContext {
  state: WalletState;
  transports: Transports;
  signal: AbortSignal;
}

/**
 * Fails only if the very first try of a new transaction is refused, and then withdraws it. After any other
 * try a node may have it, and a refusal may only mean that it is mined.
 */
export async function broadcast(
  { state, transports, signal }: BroadcastContext,
  outgoing: Uint8Array,
  isNew: boolean,
): Promise<SendResult> {
  const { txid, request } = await state.broadcastOf(outgoing);
  const isMined = state.shown.history.some(
    (entry) => entry.txid === txid && entry.status === "mined",
  );
  if (isMined) return { txid, isBroadcast: true };

  const transport = transports[request.server];
  const tries = { isFirst: isNew };
  try {
    await transport.exchange(request, signal, (status, body, attempt) => {
      tries.isFirst &&= attempt === 0;
      return state.call(() => state.native.checkBroadcast(outgoing, status, body));
    });
    return { txid, isBroadcast: true };
  } catch (error) {
    const isRefused = error instanceof OmrError && error.code === "transaction_refused";
    if (!isRefused || !tries.isFirst) return { txid, isBroadcast: false };
    // If this write fails, the next save has the withdrawal.
    await state.withdraw(outgoing).catch(() => undefined);
    throw error;
  } finally {
    transport.disconnect();
  }
}
