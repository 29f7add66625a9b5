/** The worker that reads camera frames, so that neither the page nor a sync waits for it. */

import { expose } from "comlink";
import { prepareZXingModule, readBarcodes } from "zxing-wasm/reader";
import wasmUrl from "zxing-wasm/reader/zxing_reader.wasm?url";

// Without this, zxing-wasm loads its binary from a CDN.
prepareZXingModule({ overrides: { locateFile: () => wasmUrl } });

async function decode(frame: ImageData): Promise<string | undefined> {
  const codes = await readBarcodes(frame, { formats: ["QRCode"], maxNumberOfSymbols: 1 });
  return codes.find((code) => code.isValid)?.text;
}

export type Decode = typeof decode;

expose(decode);
