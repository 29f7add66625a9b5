/** A QR code's modules, which the images and the React Native component draw. */

import QRCode from "qrcode";

import * as check from "./check.js";
import { OmrError } from "./errors.js";

/** The white border that scanners need, in modules. */
const QUIET_ZONE = 4;
/** Under this many pixels a module, phone cameras fail on dense codes. */
export const MIN_MODULE_PIXELS = 4;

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
  const data = new TextEncoder().encode(text);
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
