/** Pictures of QR codes: read directly, or put before Chromium's fake camera. */

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { prepareZXingModule, readBarcodes } from "zxing-wasm/reader";

const require = createRequire(import.meta.url);
const { PNG } = require("pngjs") as {
  PNG: { sync: { read(png: Buffer): { width: number; height: number; data: Buffer } } };
};
const wasm = readFileSync(require.resolve("zxing-wasm/reader/zxing_reader.wasm"));
prepareZXingModule({ overrides: { wasmBinary: new Uint8Array(wasm).buffer } });

export async function readCode(png: Uint8Array): Promise<string | undefined> {
  return (await readBarcodes(png, { formats: ["QRCode"] }))[0]?.text;
}

/**
 * Writes a film of one frame, which the camera shows from when it is next opened.
 *
 * It must be lossless. Chromium decodes a Motion JPEG camera with libjpeg-turbo's fast inverse DCT,
 * which overflows on a screenshot's pixel-sharp black and white, and scrambles dozens of 8×8 blocks.
 * Whether error correction can make up for that depends on the address.
 */
export function writeFilm(path: string, png: Uint8Array): void {
  const picture = PNG.sync.read(Buffer.from(png));
  const [width, height] = [picture.width & ~1, picture.height & ~1];
  // Luma, and then two chroma planes of a quarter the size, which stay grey.
  const frame = Buffer.alloc(1.5 * width * height, 128);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      frame[y * width + x] = picture.data.readUInt8(4 * (y * picture.width + x) + 1);
    }
  }
  const header = `YUV4MPEG2 W${String(width)} H${String(height)} F10:1 Ip A1:1 C420jpeg\nFRAME\n`;
  // The camera may not have let go of the last film yet.
  writeFileSync(`${path}.new`, Buffer.concat([Buffer.from(header), frame]));
  renameSync(`${path}.new`, path);
}
