/** A payment from its form to its broadcast. `useSend` says which screen is due. */

import { useCallback, useEffect, useState } from "react";
import { parsePayment, type Carrier, type Network } from "react-native-zcash-omr";
import { useSend, type WalletHandle } from "react-native-zcash-omr/react";

import { useAction } from "../../ui/use-action";
import { NEW_ORDER, paymentsOf } from "../../wallet/order";
import { withSeed } from "../../wallet/secret";
import { Compose } from "./compose";
import { Review } from "./review";
import { Scan } from "./scan";
import { Sending } from "./sending";

interface SendProps {
  wallet: WalletHandle;
  network: Network;
  onSent: (txid: string) => void;
  onBack: () => void;
}

export function Send({ wallet, network, onSent, onBack }: SendProps) {
  const payment = useSend(wallet);
  const [order, setOrder] = useState(NEW_ORDER);
  const [isScanning, setIsScanning] = useState(false);
  const parse = useCallback((text: string) => parsePayment(text, { network }), [network]);

  // The text is read afresh here, so nothing comes from a time when it was half typed.
  const reviewing = useAction(async (carrier: Carrier) => {
    void payment.propose(paymentsOf(await parse(order.to), order), { carrier });
  });
  const confirming = useAction(() => withSeed((seed) => payment.confirm({ seed })));

  const txid = payment.result?.txid;
  useEffect(() => {
    if (txid) onSent(txid);
  }, [txid, onSent]);

  const { status, proposal } = payment;
  if (proposal && (status === "sending" || status === "sent"))
    return <Sending amount={proposal.amount} step={payment.step} onCancel={payment.cancel} />;
  if (status !== "idle") {
    return (
      <Review
        proposal={proposal}
        history={wallet.history}
        error={payment.error ?? confirming.error}
        isBusy={confirming.isBusy || reviewing.isBusy}
        onCarrier={reviewing.start}
        onConfirm={confirming.start}
        onBack={payment.cancel}
      />
    );
  }
  if (isScanning) {
    const take = (to: string) => {
      setOrder({ ...order, to });
      setIsScanning(false);
    };
    return <Scan parse={parse} onText={take} onBack={() => setIsScanning(false)} />;
  }
  return (
    <Compose
      {...{ order, parse, onBack }}
      spendable={wallet.balance?.spendable ?? 0n}
      error={reviewing.error ?? payment.error}
      onChange={(next) => {
        // What was wrong with the old order says nothing of the new one.
        reviewing.clear();
        payment.cancel();
        setOrder(next);
      }}
      onScan={() => setIsScanning(true)}
      onReview={() => reviewing.start("shielded")}
    />
  );
}
