/** Shows the secret when asked, and then checks that it was written down. */

import { useState } from "react";
import { StyleSheet, View } from "react-native";

import { formatDate } from "../../format";
import { Button } from "../../ui/buttons";
import { Badge } from "../../ui/icon";
import { Field } from "../../ui/inputs";
import { Card, Failure, Label, styles } from "../../ui/layout";
import { Middle, Screen } from "../../ui/screen";
import { MONO } from "../../ui/theme";
import { useAction } from "../../ui/use-action";
import { requireSecret, type Secret } from "../../wallet/secret";

const QUESTIONS = 3;

const own = StyleSheet.create({
  grid: { flexDirection: "row", flexWrap: "wrap", gap: 0, paddingHorizontal: 8 },
  cell: { width: "33.33%", paddingVertical: 7, gap: 6, alignItems: "baseline" },
  number: { width: 20, textAlign: "right" },
});

/** The words of a phrase, or a seed's digits in groups. */
interface Sheet {
  kind: Secret["kind"];
  parts: string[];
  /** The places of the parts that the user is asked for. */
  asked: number[];
}

function sheetOf({ kind, text }: Secret): Sheet {
  const parts = kind === "phrase" ? text.split(" ") : (text.match(/.{1,8}/g) ?? []);
  const share = Math.floor(parts.length / QUESTIONS);
  const pick = (_: unknown, third: number) => third * share + Math.floor(Math.random() * share);
  return { kind, parts, asked: Array.from({ length: QUESTIONS }, pick) };
}

function Check(props: { sheet: Sheet; onVerified: () => Promise<void>; onBack: () => void }) {
  const { kind, parts, asked } = props.sheet;
  const noun = kind === "phrase" ? "Word" : "Group";
  const [answers, setAnswers] = useState<Record<number, string>>({});
  const checking = useAction(async () => {
    const wrong = asked.find((at) => answers[at]?.trim().toLowerCase() !== parts[at]);
    if (wrong !== undefined) throw new Error(`${noun} ${wrong + 1} is not right: go back and look`);
    await props.onVerified();
  });
  return (
    <Screen
      title="Check your backup"
      onBack={props.onBack}
      footer={
        <>
          <Failure title="Not backed up yet" error={checking.error} />
          <Button title="Finish" look="primary" busy={checking.isBusy} onPress={checking.start} />
        </>
      }
    >
      <Label colour="muted">Type these three from what you wrote down.</Label>
      {asked.map((at) => (
        <Field
          key={at}
          label={`${noun} ${at + 1}`}
          value={answers[at] ?? ""}
          onChangeText={(answer) => setAnswers({ ...answers, [at]: answer })}
        />
      ))}
    </Screen>
  );
}

interface BackupProps {
  birthday: number | Date | null;
  onVerified: () => Promise<void>;
  onBack?: () => void;
  onSkip?: () => void;
}

export function Backup({ birthday, onVerified, onBack, onSkip }: BackupProps) {
  const [sheet, setSheet] = useState<Sheet>();
  const [isChecking, setIsChecking] = useState(false);
  const showing = useAction(async () => setSheet(sheetOf(await requireSecret())));

  if (!sheet) {
    return (
      <Screen
        title="Back up"
        onBack={onBack}
        footer={
          <>
            <Failure title="The backup cannot be read" error={showing.error} />
            <Button title="Show my backup" look="primary" onPress={showing.start} />
            {onSkip && <Button title="Later" onPress={onSkip} />}
          </>
        }
      >
        <Middle>
          <Badge name="key" tone="warn" size={64} />
          <Label kind="title">The only way back to your funds</Label>
          <Label colour="muted" style={styles.centred}>
            If you lose this device, your backup restores the wallet. Whoever sees it can spend
            everything, so write it on paper, out of sight.
          </Label>
        </Middle>
      </Screen>
    );
  }
  if (isChecking)
    return <Check sheet={sheet} onVerified={onVerified} onBack={() => setIsChecking(false)} />;

  const isPhrase = sheet.kind === "phrase";
  return (
    <Screen
      title={isPhrase ? "Your recovery phrase" : "Your seed"}
      onBack={() => setSheet(undefined)}
      footer={
        <Button title="I have written it down" look="primary" onPress={() => setIsChecking(true)} />
      }
    >
      <Label colour="muted">
        {isPhrase
          ? "Write down these words, in this order."
          : "This wallet was made before the app had recovery phrases. Write down these digits, and type them in place of a phrase to restore it."}
      </Label>
      <Card style={own.grid}>
        {sheet.parts.map((part, at) => (
          <View key={at} style={[styles.row, own.cell]}>
            <Label kind="small" style={own.number}>
              {at + 1}
            </Label>
            <Label testID="secret" style={isPhrase ? { fontWeight: "600" } : { fontFamily: MONO }}>
              {part}
            </Label>
          </View>
        ))}
      </Card>
      {birthday !== null && (
        <Card style={{ gap: 2 }}>
          <Label kind="strong" testID="birthday">
            Birthday: {typeof birthday === "number" ? birthday : formatDate(birthday)}
          </Label>
          <Label kind="small">Write this down too. With it, a restore skips older blocks.</Label>
        </Card>
      )}
    </Screen>
  );
}
