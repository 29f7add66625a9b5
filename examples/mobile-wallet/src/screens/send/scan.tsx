import { StyleSheet, View } from "react-native";
import type { PaymentRequest } from "react-native-zcash-omr";
import { useScanner, type ScanError } from "react-native-zcash-omr/react";

import { explain } from "../../format";
import { CameraView, openSettings, useCameraPermissions } from "../../platform/camera";
import { Button } from "../../ui/buttons";
import { Icon } from "../../ui/icon";
import { Label, Notice, styles } from "../../ui/layout";
import { Screen } from "../../ui/screen";
import { useColours } from "../../ui/theme";

const QR_ONLY = { barcodeTypes: ["qr" as const] };

const own = StyleSheet.create({
  // It takes the room that the footer leaves, so an error never needs scrolling to.
  finder: {
    flex: 1,
    alignItems: "center",
    justifyContent: "center",
    borderRadius: 24,
    overflow: "hidden",
  },
  target: { position: "absolute", inset: 16, borderRadius: 14, borderWidth: 2 },
});

function describe(error: ScanError): [title: string, advice: string] {
  switch (error.code) {
    case "camera_denied":
      return ["Camera access was denied", "Allow it in the settings, or paste the address."];
    case "camera_unavailable":
      return ["The camera is not available", explain(error)];
    case "not_zcash":
      return ["That is not a Zcash code", "Point the camera at an address or a payment request."];
    default:
      return ["That code cannot be paid", explain(error)];
  }
}

interface ScanProps {
  parse: (text: string) => Promise<PaymentRequest>;
  onText: (text: string) => void;
  onBack: () => void;
}

export function Scan({ parse, onText, onBack }: ScanProps) {
  const { gold, ink } = useColours();
  const [permission] = useCameraPermissions({ request: true });
  const { onFrame, onCameraError, error } = useScanner({
    parse,
    permission: permission?.status,
    onRequest: (_request, text) => onText(text),
  });
  const [title, advice] = error ? describe(error) : [];

  return (
    <Screen
      title="Scan a code"
      onBack={onBack}
      footer={
        <>
          {title ? (
            <Notice tone="bad" title={title}>
              {advice}
            </Notice>
          ) : (
            <Label kind="small" style={styles.centred}>
              A code with a clue key is dense: let it fill the frame.
            </Label>
          )}
          {error?.code === "camera_denied" && openSettings && (
            <Button title="Open settings" look="primary" onPress={() => void openSettings?.()} />
          )}
          <Button title="Paste instead" onPress={onBack} />
        </>
      }
    >
      <View style={[own.finder, { backgroundColor: ink }]}>
        {permission?.granted ? (
          <>
            <CameraView
              style={StyleSheet.absoluteFill}
              facing="back"
              barcodeScannerSettings={QR_ONLY}
              onBarcodeScanned={onFrame}
              onMountError={onCameraError}
            />
            <View style={[own.target, { borderColor: gold }]} />
          </>
        ) : (
          <Icon name="scan" colour="onInkMuted" size={56} />
        )}
      </View>
    </Screen>
  );
}
