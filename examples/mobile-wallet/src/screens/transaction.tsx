/** One transaction. It is also a send's receipt, and reads the history so that it follows the chain. */

import { View } from "react-native";
import { abridgeAddress, type HistoryEntry, type Payment } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { formatChange, formatTime, formatZec } from "../format";
import { Button, CopyButton } from "../ui/buttons";
import { Badge } from "../ui/icon";
import { Fact, Label, List, Notice, styles } from "../ui/layout";
import { Screen } from "../ui/screen";
import { idOf, isSend, netOf } from "../wallet/history";
import { lookOf } from "./look";

function standing(entry: HistoryEntry, payments: readonly Payment[]): string {
  const { status, confirmations, expiryHeight } = entry;
  if (status === "expired") return "It was not mined in time, so nothing was paid.";
  if (status === "pending" && !isSend(entry))
    return "It is not in a block yet, and may never be. It is not in your balance.";
  if (status === "pending") {
    const limit = expiryHeight === null ? "in time" : `by height ${expiryHeight}`;
    return `The wallet keeps sending it until it is mined, so do not pay again. If it is not mined ${limit}, the funds come back.`;
  }
  if (entry.isPending) return "Its change is not found yet, so it may have cost less than this.";
  if (payments.some((payment) => !payment.isScanned))
    return "The preview found it, ahead of the scan.";
  return confirmations === 1 ? "1 confirmation" : `${confirmations} confirmations`;
}

function Details({ entry, payments }: { entry: HistoryEntry; payments: readonly Payment[] }) {
  const { title, icon, tone } = lookOf(entry);
  const { status, recipients, fee, time, height, txid } = entry;
  // A payment to oneself is among both the recipients and the payments.
  const memos = (recipients.length > 0 ? recipients : payments).flatMap(({ memo }) => memo || []);
  return (
    <>
      <View style={styles.hero} testID="standing" aria-live="polite">
        <Badge name={icon} tone={tone} size={56} />
        <Label kind="title">{title}</Label>
        <Label kind="figure" colour={status === "expired" ? "muted" : "text"}>
          {formatChange(netOf(entry))}
        </Label>
        <Label kind="small" style={styles.centred}>
          {standing(entry, payments)}
        </Label>
      </View>
      <List>
        {recipients.map(({ address, amount }, index) => (
          <Fact key={index} name="To" value={formatZec(amount)} note={abridgeAddress(address)} />
        ))}
        {memos.map((memo, index) => (
          <Fact key={index} name="Memo" value={memo} />
        ))}
        {payments.some((payment) => !payment.hasDetails) && <Fact name="Memo" value="Unknown" />}
        {isSend(entry) && fee !== null && <Fact name="Fee" value={formatZec(fee)} />}
        {time !== null && <Fact name="Time" value={formatTime(time)} />}
        {status === "mined" && <Fact name="Height" value={String(height)} />}
        {txid && <Fact name="ID" kind="mono" value={`${txid.slice(0, 12)}…${txid.slice(-12)}`} />}
      </List>
    </>
  );
}

export function Transaction(props: { wallet: WalletHandle; id: string; onBack: () => void }) {
  const { wallet, id, onBack } = props;
  const entry = wallet.history.find((each) => idOf(each) === id);
  return (
    <Screen
      title="Transaction"
      onBack={onBack}
      footer={
        <View style={styles.row}>
          {entry?.txid && <CopyButton title="Copy ID" fill text={entry.txid} />}
          <Button title="Done" look="primary" fill onPress={onBack} />
        </View>
      }
    >
      {entry ? (
        <Details entry={entry} payments={wallet.payments.filter(({ txid }) => txid === id)} />
      ) : (
        <Notice tone="warn" title="This transaction is no longer in your history">
          Its block may have left the chain, or it was never mined. Your balance does not count it.
        </Notice>
      )}
    </Screen>
  );
}
