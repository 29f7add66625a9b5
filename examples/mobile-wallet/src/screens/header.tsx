/** The balance, and how far the wallet has looked. */

import { ActivityIndicator, Pressable, StyleSheet, View } from "react-native";
import type { Progress } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { explain, formatBytes, formatZec } from "../format";
import { Icon } from "../ui/icon";
import { Label, Notice, styles } from "../ui/layout";
import { GUTTER, useColours } from "../ui/theme";

const PHASES: Record<Exclude<Progress["phase"], "checking">, string> = {
  downloading: "Downloading records",
  uploading: "Sending a key",
  detecting: "Asking for a digest",
  fetching: "Fetching privately",
  tracking: "Checking for spends",
  scanning: "Scanning",
};

const own = StyleSheet.create({
  header: { paddingHorizontal: GUTTER, paddingVertical: 12, gap: 8, borderBottomWidth: 1 },
  sync: { width: 44, height: 44, borderRadius: 22, alignItems: "center", justifyContent: "center" },
});

/** Most polls only check the tip, and are not worth a flicker. */
function activity(progress: Progress | null): string | undefined {
  if (!progress || progress.phase === "checking") return undefined;
  const traffic = formatBytes(progress.bytesSent + progress.bytesReceived);
  return `${PHASES[progress.phase]} · ${traffic}`;
}

export function Header({ wallet }: { wallet: WalletHandle }) {
  const { line, card, muted } = useColours();
  const { balance, detectedThrough, scannedThrough, progress, error } = wallet;
  const doing = activity(progress);
  return (
    <View style={[own.header, { borderColor: line }]}>
      <View style={styles.row}>
        <View style={styles.fill}>
          <Label kind="small">{doing ?? "Balance on the demo chain"}</Label>
          <Label kind="figure" testID="total">
            {balance ? formatZec(balance.total) : "…"}
          </Label>
          {balance && (
            <Label colour={balance.isFinal ? "text" : "warn"} testID="spendable">
              {balance.isFinal ? "" : "Not final · "}
              {formatZec(balance.spendable)} spendable
            </Label>
          )}
          <Label kind="small" colour={error ? "muted" : "good"} role="status">
            {detectedThrough === null
              ? "No block covered yet"
              : `Detected through height ${detectedThrough}`}
          </Label>
          <Label kind="small" testID="scanned">
            {scannedThrough === null
              ? "Not scanned for payments without clues"
              : `Scanned through height ${scannedThrough}`}
          </Label>
        </View>
        <Pressable
          role="button"
          aria-label="Check now"
          onPress={wallet.sync}
          style={[own.sync, { backgroundColor: card }]}
        >
          {doing ? <ActivityIndicator color={muted} /> : <Icon name="refresh" />}
        </Pressable>
      </View>
      {error?.code === "detector_unavailable" ? (
        <Notice tone="bad" title="The detector is not answering">
          New payments will show when it is back. The wallet keeps trying.
        </Notice>
      ) : (
        error && (
          <Notice tone="bad" title="The wallet cannot look for payments">
            {explain(error)}
          </Notice>
        )
      )}
    </View>
  );
}
