/** A phone's camera reads QR codes by itself. */

import { Linking } from "react-native";

export { CameraView, useCameraPermissions } from "expo-camera";

/** Leads to where a denied camera can be allowed, if the platform can. */
export const openSettings: (() => Promise<void>) | undefined = () => Linking.openSettings();
