/** QR codes as images. `qrcode`'s own need Node's zlib or a canvas, which workers and phones lack. */

import { encode } from "fast-png";

import * as check from "./check.js";
import { MIN_MODULE_PIXELS, qrMatrix, qrPath, type QrMatrix } from "./qr-matrix.js";

/**
 * The options of {@link qrSvg} and {@link qrPng}.
 *
 * @category Addresses and requests
 */
export interface QrOptions {
  /**
   * The width in pixels of each of the code's small squares, from 4 to 32.
   *
   * @defaultValue 4
   */
  scale?: number;
}

function scaleOf(options: QrOptions): number {
  const { scale } = check.fields("options", options, { scale: true });
  return check.integer("scale", scale ?? MIN_MODULE_PIXELS, MIN_MODULE_PIXELS, 32);
}

/**
 * Draws an address or a URI as a QR code, and gives the text of an SVG image.
 *
 * @throws `too_large` if the text does not fit in a QR code.
 *
 * @category Addresses and requests
 */
export function qrSvg(text: string, options: QrOptions = {}): Promise<string> {
  return Promise.resolve().then(() => {
    const matrix = qrMatrix(text);
    const [units, pixels] = [String(matrix.size), String(matrix.size * scaleOf(options))];
    return (
      `<svg xmlns="http://www.w3.org/2000/svg" width="${pixels}" height="${pixels}" viewBox="0 0 ${units} ${units}" shape-rendering="crispEdges">` +
      `<rect width="${units}" height="${units}" fill="#fff"/><path d="${qrPath(matrix)}" fill="#000"/></svg>`
    );
  });
}

/** Rows of one bit a pixel, each in whole bytes. White is 1. */
function pixelsOf(matrix: QrMatrix, scale: number): Uint8Array {
  const rowBytes = Math.ceil((matrix.size * scale) / 8);
  const pixels = new Uint8Array(rowBytes * matrix.size * scale);
  for (let y = 0; y < matrix.size; y++) {
    const row = new Uint8Array(rowBytes).map((_, column) => {
      let byte = 0;
      for (let x = 8 * column; x < 8 * column + 8; x++)
        byte = (byte << 1) | Number(!matrix.isDark(Math.floor(x / scale), y));
      return byte;
    });
    for (let copy = 0; copy < scale; copy++) pixels.set(row, (y * scale + copy) * rowBytes);
  }
  return pixels;
}

/**
 * Draws an address or a URI as a QR code, and gives the bytes of a PNG image.
 *
 * @throws `too_large` if the text does not fit in a QR code.
 *
 * @category Addresses and requests
 */
export function qrPng(text: string, options: QrOptions = {}): Promise<Uint8Array> {
  return Promise.resolve().then(() => {
    const [matrix, scale] = [qrMatrix(text), scaleOf(options)];
    const side = matrix.size * scale;
    const image = { width: side, height: side, data: pixelsOf(matrix, scale) };
    return encode({ ...image, channels: 1, depth: 1 }, { zlib: { level: 6 } });
  });
}
