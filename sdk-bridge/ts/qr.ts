/** QR codes, drawn from `qrcode`'s modules so that they need no canvas, DOM or Node API. */

import QRCode from "qrcode";

import * as check from "./check.js";
import { OmrError } from "./errors.js";
import { monochromePng } from "./png.js";

/** The white border that scanners need, in modules. */
const QUIET_ZONE = 4;
/** Under this many pixels a module, phone cameras fail on dense codes. */
export const MIN_MODULE_PIXELS = 4;

export interface QrOptions {
  /** Pixels for each module, from 4 (the default) to 32. */
  scale?: number;
}

/** A QR code with its quiet zone. */
export interface QrMatrix {
  size: number;
  isDark(x: number, y: number): boolean;
}

export function qrMatrix(text: string): QrMatrix {
  if (!/^[!-~]+$/.test(check.text("text", text)))
    throw check.invalid("text", "an address or a URI");
  // The capacity of version 40 at level L, the level that keeps a code with a clue key coarsest.
  if (text.length > 2953)
    throw new OmrError("too_large", "a QR code holds at most 2,953 characters");
  const data = Uint8Array.from(text, (character) => character.charCodeAt(0));
  const { modules } = QRCode.create([{ data, mode: "byte" }], { errorCorrectionLevel: "L" });
  const inside = (at: number): boolean => at >= QUIET_ZONE && at < QUIET_ZONE + modules.size;
  return {
    size: modules.size + 2 * QUIET_ZONE,
    isDark: (x, y) => inside(x) && inside(y) && modules.get(y - QUIET_ZONE, x - QUIET_ZONE) === 1,
  };
}

/** An SVG path that fills the dark modules, one unit each. */
export function qrPath(matrix: QrMatrix): string {
  let path = "";
  for (let y = 0; y < matrix.size; y++) {
    for (let x = 0; x < matrix.size; x++) {
      const start = x;
      while (matrix.isDark(x, y)) x++;
      if (x > start) path += `M${String(start)} ${String(y)}H${String(x)}v1H${String(start)}z`;
    }
  }
  return path;
}

function scaleOf(options: QrOptions): number {
  return check.integer(
    "scale",
    check.object("options", options).scale ?? MIN_MODULE_PIXELS,
    MIN_MODULE_PIXELS,
    32,
  );
}

/** Draws an address or URI as the text of an SVG image. */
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

/** Draws an address or URI as the bytes of a PNG image. */
export function qrPng(text: string, options: QrOptions = {}): Promise<Uint8Array> {
  return Promise.resolve().then(() => {
    const [matrix, scale] = [qrMatrix(text), scaleOf(options)];
    return monochromePng(matrix.size * scale, (x, y) =>
      matrix.isDark(Math.floor(x / scale), Math.floor(y / scale)),
    );
  });
}
