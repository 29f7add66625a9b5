/** How far the wallet has looked, and how the preview and the scan are getting on. */

import { StyleSheet, View } from "react-native";
import type { ProgressPart } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { formatBytes } from "../../format";
import { Card, Label, styles } from "../../ui/layout";
import { useColours, type Colour } from "../../ui/theme";
import { useStuck } from "../../ui/use-stuck";

/**
 * A sync reports progress all the time, except while it waits for a server. A server may take minutes
 * over a large request before that is an error, and should not look healthy meanwhile.
 */
const SILENCE_MS = 10_000;
/** The sync of one new block is over sooner, and is not worth moving the screen for. */
const BRIEF_MS = 2500;

const own = StyleSheet.create({
  line: { gap: 8, paddingHorizontal: 4 },
  dot: { width: 8, height: 8, borderRadius: 4 },
  part: { gap: 6 },
  track: { height: 6, borderRadius: 3, overflow: "hidden" },
});

function Part({ name, about, part }: { name: string; about: string; part: ProgressPart }) {
  const { line, gold, good } = useColours();
  if (part.total === 0) return null;
  const percent = Math.floor((100 * part.done) / part.total);
  return (
    <View role="progressbar" aria-label={name} aria-valuenow={percent} style={own.part}>
      <View style={[styles.row, { gap: 8, alignItems: "baseline" }]}>
        <Label style={{ fontWeight: "600" }}>{name}</Label>
        <Label kind="small" style={styles.fill}>
          {about}
        </Label>
        <Label kind="small" colour="text">
          {percent}%
        </Label>
      </View>
      <View style={[own.track, { backgroundColor: line }]}>
        <View
          style={[
            own.track,
            { width: `${percent}%`, backgroundColor: percent < 100 ? gold : good },
          ]}
        />
      </View>
    </View>
  );
}

function summary(wallet: WalletHandle, isSilent: boolean): [Colour, string] {
  const { scannedThrough, balance, error } = wallet;
  const scanned = scannedThrough === null ? undefined : `through height ${scannedThrough}`;
  if (isSilent) return ["warn", "Waiting for a server that is slow to answer"];
  if (error) return ["bad", scanned ? `Not syncing · scanned ${scanned}` : "Not syncing"];
  if (!scanned) return ["warn", "Looking for payments"];
  return [balance?.isFinal ? "good" : "warn", `Scanned ${scanned}`];
}

export function SyncStatus({ wallet }: { wallet: WalletHandle }) {
  const colours = useColours();
  const { progress } = wallet;
  const hasParts = progress !== null && progress.preview.total + progress.scan.total > 0;
  const isLong = useStuck(hasParts || null, BRIEF_MS);
  const [colour, text] = summary(wallet, useStuck(progress, SILENCE_MS));
  return (
    <>
      <View style={[styles.row, own.line]}>
        <View style={[own.dot, { backgroundColor: colours[colour] }]} />
        <Label kind="small" role="status" style={styles.fill}>
          {text}
        </Label>
        {hasParts && (
          <Label kind="small">{formatBytes(progress.bytesSent + progress.bytesReceived)}</Label>
        )}
      </View>
      {hasParts && (isLong || wallet.scannedThrough === null) && (
        <Card>
          <Part name="Preview" about="Payments with clues" part={progress.preview} />
          <Part name="Scan" about="Every payment" part={progress.scan} />
          <Part name="Memos" about="" part={progress.details} />
        </Card>
      )}
    </>
  );
}
