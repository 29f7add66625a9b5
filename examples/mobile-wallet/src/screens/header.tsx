/** The shielded balance, and how far the wallet has looked. */

import { ActivityIndicator, Pressable, StyleSheet, View } from "react-native";
import type { ErrorCode, OmrError, Progress, ProgressPart } from "react-native-zcash-omr";
import type { WalletHandle } from "react-native-zcash-omr/react";

import { explain, formatBytes, formatZec } from "../format";
import { Button } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Label, Notice, styles } from "../ui/layout";
import { GUTTER, useColours } from "../ui/theme";
import { BIRTHDAY } from "../wallet/account";

const PHASES: Record<Exclude<Progress["phase"], "checking">, string> = {
  downloading: "Downloading memos",
  uploading: "Sending a key",
  detecting: "Asking for a digest",
  fetching: "Fetching privately",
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

function share(name: string, { done, total }: ProgressPart): string[] {
  return total > 0 ? [`${name} ${Math.floor((100 * done) / total)}%`] : [];
}

const SILENT: Partial<Record<ErrorCode, string>> = {
  detector_unavailable: "The detector is not answering",
  lightwalletd_unavailable: "The light-wallet server is not answering",
};

function Trouble({ error, onRescan }: { error: OmrError; onRescan: () => void }) {
  const silent = SILENT[error.code];
  if (silent) {
    return (
      <Notice tone="bad" title={silent}>
        New payments will show when it is back. The wallet keeps trying.
      </Notice>
    );
  }
  if (error.cause instanceof Error && error.cause.name === "StorageInUse") {
    return (
      <Notice tone="warn" title="This wallet is open in another tab">
        Close that one to see its payments here.
      </Notice>
    );
  }
  return (
    <>
      <Notice tone="bad" title="The wallet cannot look for payments">
        {explain(error)}
      </Notice>
      {error.code === "different_chain" && (
        <Button title="Forget the old chain" onPress={onRescan} />
      )}
    </>
  );
}

export function Header({ wallet }: { wallet: WalletHandle }) {
  const { line, card, muted } = useColours();
  const { balance, detectedThrough, scannedThrough, progress, error } = wallet;
  const doing = activity(progress);
  const parts = progress
    ? [...share("Preview", progress.preview), ...share("Scan", progress.scan)]
    : [];
  return (
    <View style={[own.header, { borderColor: line }]}>
      <View style={styles.row}>
        <View style={styles.fill}>
          <Label kind="small">{doing ?? "Shielded balance on the demo chain"}</Label>
          <Label kind="figure" testID="total">
            {balance ? formatZec(balance.total) : "…"}
          </Label>
          {balance && (
            <Label colour={balance.isFinal ? "text" : "warn"} testID="spendable">
              {balance.isFinal ? "" : "Not final · "}
              {formatZec(balance.spendable)} spendable
            </Label>
          )}
          {balance && balance.maybeSpent > 0n && (
            <Label kind="small" testID="maybe-spent">
              Another {formatZec(balance.maybeSpent)} may have been spent. It will count if the scan
              finds that it was not.
            </Label>
          )}
          <Label kind="small" colour={error ? "muted" : "good"} role="status">
            {scannedThrough === null
              ? "Nothing scanned yet"
              : `Scanned through height ${scannedThrough}`}
          </Label>
          {detectedThrough !== null && detectedThrough > (scannedThrough ?? 0) && (
            <Label kind="small">Previewed through height {detectedThrough}</Label>
          )}
          {parts.length > 0 && (
            <Label kind="small" testID="progress">
              {parts.join(" · ")}
            </Label>
          )}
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
      {error && <Trouble error={error} onRescan={() => wallet.rescan(BIRTHDAY)} />}
    </View>
  );
}
