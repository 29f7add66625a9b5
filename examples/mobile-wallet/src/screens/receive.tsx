import { useCallback, useState } from "react";
import { StyleSheet, useWindowDimensions, View } from "react-native";
import { abridgeAddress, paymentUri, removeClueKey, type Keys } from "react-native-zcash-omr";
import { AddressQr } from "react-native-zcash-omr/react";

import { explain, formatZec, parseZec } from "../format";
import { Button, CopyButton } from "../ui/buttons";
import { Field, Segments } from "../ui/inputs";
import { Card, Failure, Label, styles } from "../ui/layout";
import { Screen } from "../ui/screen";
import { GUTTER, MAX_WIDTH } from "../ui/theme";
import { useAction } from "../ui/use-action";
import { useAsync } from "../ui/use-async";

const FORMS = { clueKey: "With a clue key", plain: "Plain" };

const ABOUT: Record<keyof typeof FORMS, string> = {
  clueKey:
    "Payments with a clue show within seconds, even after a long time away. If the payer’s wallet refuses this long address, use the plain one.",
  plain:
    "The same address, short enough for any shielded wallet. Its payments carry no clue, so they show when the scan reaches them.",
};

/** From the card's edge to the code. It is small, since a dense code needs the width. */
const MARGIN = 6;

const own = StyleSheet.create({
  card: { padding: 0, gap: 0, overflow: "hidden" },
  // White beyond the quiet zone, so that the round corners take nothing from it.
  paper: { backgroundColor: "#fff", alignItems: "center", justifyContent: "center" },
  caption: { alignItems: "center", gap: 2, padding: 12 },
});

function readAmount(typed: string): { amount?: bigint; complaint?: string } {
  try {
    return typed.trim() ? { amount: parseZec(typed) } : {};
  } catch (error) {
    return { complaint: explain(error) };
  }
}

interface ReceiveProps {
  keys: Keys;
  index: number;
  /** Moves on to an index that nobody has been given. */
  renew: () => Promise<void>;
  onBack: () => void;
}

export function Receive({ keys, index, renew, onBack }: ReceiveProps) {
  const [form, setForm] = useState<keyof typeof FORMS>("clueKey");
  const [typed, setTyped] = useState("");
  const { amount, complaint } = readAmount(typed);
  const renewing = useAction(renew);
  // The code, its caption and the copy all come from this one value, so they cannot differ.
  const { value: shown, error } = useAsync(
    useCallback(async () => {
      const full = await keys.address(index);
      const address = form === "plain" ? await removeClueKey(full) : full;
      return { address, amount, text: amount ? await paymentUri({ address, amount }) : address };
    }, [keys, index, form, amount]),
  );
  const side = Math.min(useWindowDimensions().width, MAX_WIDTH) - 2 * GUTTER;

  return (
    <Screen
      title="Receive"
      onBack={onBack}
      footer={
        <>
          <Failure title="No address" error={error} />
          <Failure title="No new address" error={renewing.error} />
          <View style={styles.row}>
            <Button title="New address" icon="plus" fill onPress={renewing.start} />
            <CopyButton title="Copy" look="primary" fill text={shown?.text} />
          </View>
        </>
      }
    >
      <Segments label="Kind of address" titles={FORMS} value={form} onChange={setForm} />
      <Card style={own.card}>
        <View style={[own.paper, { minHeight: side }]}>
          {shown && <AddressQr value={shown.text} size={side - 2 * MARGIN} />}
        </View>
        <View style={own.caption}>
          <Label kind="strong" testID="asked">
            {!shown ? "…" : shown.amount ? formatZec(shown.amount) : "Any amount"}
          </Label>
          <Label kind="mono" colour="muted" testID="address">
            {shown ? abridgeAddress(shown.address) : "…"}
          </Label>
        </View>
      </Card>
      <Label kind="small">{ABOUT[form]}</Label>
      <Field
        label="Ask for an amount, in ZEC"
        inputMode="decimal"
        placeholder="Optional"
        error={complaint}
        value={typed}
        onChangeText={setTyped}
      />
    </Screen>
  );
}
