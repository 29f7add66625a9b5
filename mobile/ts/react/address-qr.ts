import { createElement, useMemo, type ReactNode } from "react";
import { useWindowDimensions, View } from "react-native";
import { Path, Rect, Svg } from "react-native-svg";

import type { OmrError } from "../../../sdk-bridge/ts/errors.js";
import { MIN_MODULE_PIXELS, qrMatrix, qrPath } from "../../../sdk-bridge/ts/qr-matrix.js";
import { named } from "./named.js";

/** The props of {@link AddressQr}. */
export interface AddressQrProps {
  /** An address or a ZIP 321 URI. */
  value: string;
  /**
   * The room for the code and its margin, in points. The default is the window's shorter side.
   *
   * **The code outgrows this size rather than go under 4 pixels a module** (one of its squares). For
   * an address with a clue key, that is over 500 device pixels in all.
   */
  size?: number;
  /** What to show if no QR code can hold `value`. Without it, the component throws the error. */
  fallback?: (error: OmrError) => ReactNode;
  /** What a screen reader says. The default is "QR code of a Zcash address". */
  accessibilityLabel?: string;
  /** Passed to the outer view, for tests. */
  testID?: string;
}

function draw(value: string): { modules: number; path: string } | { error: OmrError } {
  try {
    const matrix = qrMatrix(value);
    return { modules: matrix.size, path: qrPath(matrix) };
  } catch (thrown) {
    return { error: named(thrown) };
  }
}

/**
 * Draws a QR code that a camera can read even when it is dense. It is black on white in any theme, has
 * a white margin of 4 modules, and gives each module a whole number of device pixels.
 *
 * @example
 * ```tsx
 * <AddressQr value={address} size={320} />
 * ```
 */
export function AddressQr({
  value,
  size,
  fallback,
  accessibilityLabel = "QR code of a Zcash address",
  testID,
}: AddressQrProps): ReactNode {
  const { width, height, scale } = useWindowDimensions();
  const code = useMemo(() => draw(value), [value]);
  if ("error" in code) {
    if (!fallback) throw code.error;
    return fallback(code.error);
  }
  const { modules, path } = code;
  const room = Math.round((size ?? Math.min(width, height)) * scale);
  const modulePixels = Math.max(Math.floor(room / modules) || 0, MIN_MODULE_PIXELS);
  const side = (modules * modulePixels) / scale;
  return createElement(
    View,
    {
      accessible: true,
      role: "img",
      "aria-label": accessibilityLabel,
      testID,
      style: { width: side, height: side, flexShrink: 0 },
    },
    // Svg rounds a width in points down to a whole one, so it gets its size from the view.
    createElement(
      Svg,
      { width: "100%", height: "100%", viewBox: `0 0 ${String(modules)} ${String(modules)}` },
      createElement(Rect, { width: modules, height: modules, fill: "#fff" }),
      createElement(Path, { d: path, fill: "#000" }),
    ),
  );
}
