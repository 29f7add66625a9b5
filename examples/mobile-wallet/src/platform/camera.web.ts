/** In a browser expo-camera reads QR codes with zxing, which it would fetch from a CDN. */

import { prepareZXingModule } from "barcode-detector";
import { Asset } from "expo-asset";
import zxing from "zxing-wasm/reader/zxing_reader.wasm";

prepareZXingModule({ overrides: { locateFile: () => Asset.fromModule(zxing).uri } });

export { CameraView, useCameraPermissions } from "expo-camera";

export const openSettings = undefined;
