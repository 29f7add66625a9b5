/** What the user has typed on the Send screen, and the payments that it asks for. */

import type { PayInput, PaymentRequest, RequestedPayment } from "react-native-zcash-omr";

import { parseZec } from "../format";

/** `amount`, `isMax` and `memo` count only where the request in `to` leaves them open. */
export interface Order {
  to: string;
  amount: string;
  isMax: boolean;
  memo: string;
}

export const NEW_ORDER: Order = { to: "", amount: "", isMax: false, memo: "" };

/** An address that is paid in no shielded pool takes no memo. */
export function takesMemo({ pool, memoBytes }: RequestedPayment): boolean {
  return pool !== null && memoBytes === null;
}

export function paymentsOf(request: PaymentRequest, order: Order): PayInput[] {
  return request.payments.map((payment) => ({
    address: payment.address,
    amount: payment.amount ?? (order.isMax ? "max" : parseZec(order.amount)),
    memo: takesMemo(payment) && order.memo ? order.memo : undefined,
    memoBytes: payment.memoBytes ?? undefined,
  }));
}
