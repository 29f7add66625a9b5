import { StyleSheet, View } from "react-native";
import { useScanner, type ScanError } from "react-native-zcash-omr/react";

import { explain } from "../format";
import { CameraView, openSettings, useCameraPermissions } from "../platform/camera";
import { Button } from "../ui/controls";
import { Label, Notice, Page } from "../ui/layout";
import { useColours } from "../ui/theme";
import { parse } from "../wallet/pay";

const QR_ONLY = { barcodeTypes: ["qr" as const] };

const own = StyleSheet.create({
  finder: { aspectRatio: 1, borderRadius: 18, overflow: "hidden", backgroundColor: "#000" },
  target: { position: "absolute", inset: 20, borderRadius: 14, borderWidth: 3 },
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

export function Scan(props: { onText: (text: string) => void; onCancel: () => void }) {
  const { gold } = useColours();
  const [permission] = useCameraPermissions({ request: true });
  const { onFrame, onCameraError, error } = useScanner({
    parse,
    permission: permission?.status,
    onRequest: (_request, text) => props.onText(text),
  });
  const denied = error?.code === "camera_denied";
  const [title, advice] = error ? describe(error) : [];

  return (
    <Page>
      <Label kind="title">Scan a code</Label>
      {!denied && (
        <View style={own.finder}>
          {permission?.granted && (
            <CameraView
              style={StyleSheet.absoluteFill}
              facing="back"
              barcodeScannerSettings={QR_ONLY}
              onBarcodeScanned={onFrame}
              onMountError={onCameraError}
            />
          )}
          <View style={[own.target, { borderColor: gold }]} />
        </View>
      )}
      {title ? (
        <Notice tone="bad" title={title}>
          {advice}
        </Notice>
      ) : (
        <Label kind="small">A code with a clue key is dense: let it fill the frame.</Label>
      )}
      {denied && openSettings && (
        <Button title="Open settings" primary onPress={() => void openSettings?.()} />
      )}
      <Button title="Paste instead" onPress={props.onCancel} />
    </Page>
  );
}
