import { useCallback, useState } from "react";
import { StyleSheet, useWindowDimensions, View } from "react-native";
import { abridgeAddress, paymentUri, removeClueKey, type Keys } from "react-native-zcash-omr";
import { AddressQr } from "react-native-zcash-omr/react";

import { explain, formatZec, parseZec } from "../format";
import { Button, CopyButton, SmallButton } from "../ui/buttons";
import { Field, Segments } from "../ui/inputs";
import { Card, Failure, Label, styles } from "../ui/layout";
import { Screen } from "../ui/screen";
import { GUTTER, MAX_WIDTH } from "../ui/theme";
import { useAction } from "../ui/use-action";
import { useAsync } from "../ui/use-async";

const FORMS = { clueKey: "With a clue key", plain: "Plain" };

const ABOUT: Record<keyof typeof FORMS, string> = {
  clueKey:
    "Its payments can be found ahead of the scan. If a wallet refuses it, use the plain one.",
  plain:
    "Short enough for any shielded wallet. Its payments carry no clue, so the scan finds them.",
};

/** From the card's edge to the code. It is small, since a dense code needs the width. */
const MARGIN = 6;

const own = StyleSheet.create({
  card: { padding: 0, gap: 0, overflow: "hidden" },
  // White beyond the quiet zone, so that the round corners take nothing from it.
  paper: { backgroundColor: "#fff", alignItems: "center", justifyContent: "center" },
  heading: { paddingLeft: GUTTER, paddingRight: 8 },
  address: { paddingVertical: 8 },
});

function readAmount(typed = ""): { amount?: bigint; complaint?: string } {
  try {
    return typed.trim() ? { amount: parseZec(typed) } : {};
  } catch (error) {
    return { complaint: explain(error) };
  }
}

interface ReceiveProps {
  keys: Keys;
  /** `null` for the default address. */
  index: number | null;
  /** Moves on to an index that nobody has been given. */
  renew: () => Promise<void>;
  onBack: () => void;
}

export function Receive({ keys, index, renew, onBack }: ReceiveProps) {
  const [form, setForm] = useState<keyof typeof FORMS>("clueKey");
  const [typed, setTyped] = useState<string>();
  const { amount, complaint } = readAmount(typed);
  const renewing = useAction(renew);
  // The code, its caption and the copy all come from this one value, so they cannot differ.
  const { value: shown, error } = useAsync(
    useCallback(async () => {
      const full = await (index === null ? keys.defaultAddress() : keys.address(index));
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
          {typed !== undefined && (
            <Field
              label="Amount in ZEC"
              autoFocus
              inputMode="decimal"
              placeholder="0.00"
              error={complaint}
              value={typed}
              onChangeText={setTyped}
            />
          )}
          <View style={styles.row}>
            <Button title="New address" icon="plus" fill onPress={renewing.start} />
            <CopyButton
              title="Copy"
              look="primary"
              fill
              text={renewing.isBusy ? undefined : shown?.text}
            />
          </View>
        </>
      }
    >
      <Segments label="Kind of address" titles={FORMS} value={form} onChange={setForm} />
      <Card style={own.card}>
        <View style={[styles.row, own.heading]}>
          <Label kind="strong" testID="asked" style={styles.fill}>
            {!shown ? "…" : shown.amount ? formatZec(shown.amount) : "Any amount"}
          </Label>
          {typed === undefined ? (
            <SmallButton title="Set amount" onPress={() => setTyped("")} />
          ) : (
            <SmallButton title="Clear" onPress={() => setTyped(undefined)} />
          )}
        </View>
        <View style={[own.paper, { minHeight: side - 2 * MARGIN }]}>
          {shown && <AddressQr value={shown.text} size={side - 2 * MARGIN} />}
        </View>
        <Label kind="mono" colour="muted" testID="address" style={[styles.centred, own.address]}>
          {shown ? abridgeAddress(shown.address) : "…"}
        </Label>
      </Card>
      <Label kind="small" style={styles.centred}>
        {ABOUT[form]}
      </Label>
    </Screen>
  );
}
