/** The terms of a proposal, all from the SDK. Sending is the user's consent to them. */

import { View } from "react-native";
import {
  abridgeAddress,
  type Carrier,
  type HistoryEntry,
  type Proposal,
  type Reveal,
} from "react-native-zcash-omr";

import { formatZec, POOL_NAMES } from "../../format";
import { Button } from "../../ui/buttons";
import { Icon } from "../../ui/icon";
import { Segments } from "../../ui/inputs";
import { Card, Fact, Failure, Label, List, Notice, styles } from "../../ui/layout";
import { Screen, Waiting } from "../../ui/screen";
import { earlierSend } from "../../wallet/history";

const CARRIERS: Record<Carrier, string> = { shielded: "Shielded", opReturn: "OP_RETURN" };

function describe(reveal: Reveal): string {
  switch (reveal.kind) {
    case "transparentPayment":
      return `That ${formatZec(reveal.amount)} goes to ${abridgeAddress(reveal.address)}`;
    case "poolCrossing":
      return `That ${formatZec(reveal.amount)} moves from the ${POOL_NAMES[reveal.from]} pool to the ${POOL_NAMES[reveal.to]} pool`;
    case "opReturn":
      return `That it carries ${reveal.clues === 1 ? "a clue" : `${reveal.clues} clues`}, and for which outputs, though not whose they are`;
    case "actionCount":
      return `That it has ${reveal.actions} actions, where most have two`;
  }
}

function Observer({ reveals }: { reveals: readonly Reveal[] }) {
  const lines = ["That a transaction was made, and its fee", ...reveals.map(describe)];
  return (
    <Card testID="observer" style={styles.stack}>
      <Label kind="strong">What an observer learns</Label>
      {lines.map((line, index) => (
        <View key={index} style={[styles.row, { gap: 8, alignItems: "flex-start" }]}>
          <Icon name="eye" size={18} colour={index > 0 ? "warn" : "muted"} />
          <Label kind="small" colour="text" style={styles.fill}>
            {line}
          </Label>
        </View>
      ))}
      <Label kind="small">
        The rest is encrypted. Your server also sees that this device sent it.
      </Label>
    </Card>
  );
}

function Repeat({ earlier }: { earlier: HistoryEntry }) {
  return (
    <Notice tone="warn" title="You have just paid this address">
      {earlier.status === "pending"
        ? "That payment is still pending, and needs no help."
        : "A payment of the same amount was mined a short while ago."}{" "}
      Sending this one pays again.
    </Notice>
  );
}

interface ReviewProps {
  /** `null` while it is being worked out. */
  proposal: Proposal | null;
  history: readonly HistoryEntry[];
  error: unknown;
  isBusy: boolean;
  onCarrier: (carrier: Carrier) => void;
  onConfirm: () => void;
  onBack: () => void;
}

export function Review(props: ReviewProps) {
  const { proposal, history, error, isBusy, onCarrier, onConfirm, onBack } = props;
  if (!proposal) {
    return (
      <Screen title="Review" onBack={onBack}>
        <Waiting>Checking your funds and the fee</Waiting>
      </Screen>
    );
  }
  const { amount, fee, total, recipients, carrier, reveals } = proposal;
  const earlier = earlierSend(history, recipients);
  return (
    <Screen
      title="Review"
      onBack={onBack}
      footer={
        <>
          {earlier && <Repeat earlier={earlier} />}
          <Failure title="Nothing was sent" error={error} />
          <Button
            title={`Send ${formatZec(amount)}`}
            look="primary"
            guarded
            busy={isBusy}
            onPress={onConfirm}
          />
        </>
      }
    >
      <List>
        {recipients.flatMap(({ address, amount: paid, memo }, index) => [
          <Fact
            key={`to ${index}`}
            name="To"
            kind="strong"
            value={formatZec(paid)}
            note={abridgeAddress(address)}
          />,
          memo ? <Fact key={`memo ${index}`} name="Memo" value={memo} /> : null,
        ])}
        <Fact name="Fee" value={formatZec(fee)} />
        <Fact name="Total" kind="strong" value={formatZec(total)} />
      </List>
      <Observer reveals={reveals} />
      {carrier ? (
        <View style={styles.stack}>
          <Label kind="strong">How the clue travels</Label>
          <Segments
            label="The clue’s carrier"
            titles={CARRIERS}
            value={carrier}
            disabled={isBusy}
            onChange={onCarrier}
          />
          <Label kind="small" colour={proposal.relayedByDefault ? "muted" : "warn"}>
            {carrier === "shielded" ? "It hides in a dummy action." : "It is a public output."}{" "}
            {proposal.relayedByDefault
              ? "Nodes relay this by default."
              : "Nodes with default settings refuse this."}
          </Label>
        </View>
      ) : (
        <Label kind="small">
          There is no clue key, so it carries no clue. The recipient finds it as usual.
        </Label>
      )}
    </Screen>
  );
}
