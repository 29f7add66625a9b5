import { useCallback, useEffect, useMemo, useRef, useState } from "react";

import { reason, type ErrorCode } from "../../../sdk-bridge/ts/errors.js";
import type { PaymentRequest } from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { named } from "./named.js";
import { useLatest } from "./use-latest.js";

/** How many codes are remembered. A poster wall has fewer; an animated code has no end of them. */
const REMEMBERED_CODES = 32;

/**
 * What a camera library reports for a frame: a code's text, an object that holds it, or a list of these.
 * Of the libraries named here, only expo-camera itself has been run with the hook, and only in a browser.
 */
export type ScanFrame =
  | string
  | {
      /** The text, from expo-camera's `onBarcodeScanned`. */
      data: string;
    }
  | {
      /** The text, in the list from react-native-vision-camera's `onCodeScanned`. */
      value?: string;
    }
  | {
      /** The text, in the list from the web's `BarcodeDetector`. */
      rawValue?: string;
    }
  | {
      /** The event of react-native-camera-kit's `onReadCode`. */
      nativeEvent: {
        /** The text. */
        codeStringValue: string;
      };
    }
  | readonly ScanFrame[];

/**
 * Why a scanner has no payment request.
 *
 * - `camera_denied`: the app may not use the camera.
 * - `camera_unavailable`: the camera did not start.
 * - Any other, such as `not_zcash`, `wrong_network`, `invalid_address` or `invalid_uri`: `parse` refused
 *   the last code. Scanning goes on.
 */
export type ScanErrorCode = ErrorCode | "camera_denied" | "camera_unavailable";

/** What is wrong with the camera, or with the last code that it read. */
export interface ScanError {
  /** The stable name of the cause. */
  code: ScanErrorCode;
  /** The cause, in one line of English. */
  message: string;
}

/** The options of {@link useScanner}. */
export interface ScannerOptions {
  /** Reads a code's text, or rejects it. It is usually `(text) => parsePayment(text, { network })`. */
  parse: (text: string) => Promise<PaymentRequest>;
  /**
   * Called with the first code that parses, and not again until `reset`. An address without a clue key is
   * no error: its payment has a `clueKey` of `null`. One with `clueOnly` must be paid with a clue.
   */
  onRequest: (request: PaymentRequest, text: string) => void;
  /** The camera permission's status. `denied`, `blocked` and `restricted` give the error `camera_denied`. */
  permission?: string | null;
}

/** What {@link useScanner} returns. */
export interface Scanner {
  /** Give this to the camera, as its handler for codes. It may be called for every frame. */
  onFrame: (frame: ScanFrame) => void;
  /** Give this to the camera, as its handler for a failure to start. */
  onCameraError: (error: unknown) => void;
  /** What is wrong with the camera, or with the last code. Scanning goes on after a bad code. */
  error: ScanError | null;
  /** Forgets the codes that were seen and the last failure, to scan again. */
  reset: () => void;
}

const FIELDS: check.Fields<ScannerOptions> = { parse: true, onRequest: true, permission: true };

const DENIED: ScanError = { code: "camera_denied", message: "the app may not use the camera" };
const REFUSALS = ["denied", "blocked", "restricted"];

function textsOf(frame: unknown): string[] {
  if (Array.isArray(frame)) return frame.flatMap(textsOf);
  if (typeof frame === "string") return frame ? [frame] : [];
  if (typeof frame !== "object" || frame === null) return [];
  const { data, value, rawValue, codeStringValue, nativeEvent } = frame as Record<string, unknown>;
  return textsOf(data ?? value ?? rawValue ?? codeStringValue ?? nativeEvent);
}

function cameraError(thrown: unknown): ScanError {
  const { nativeEvent } = Object(thrown) as { nativeEvent?: unknown };
  const error = nativeEvent ?? thrown;
  const { name, code } = Object(error) as { name?: unknown; code?: unknown };
  if (name === "NotAllowedError" || code === "permission/camera-permission-denied") return DENIED;
  return { code: "camera_unavailable", message: `the camera did not start: ${reason(error)}` };
}

/** The time from mounting or a reset until a code is accepted. */
const newRound = () => ({ seen: new Set<string>(), over: false });

/**
 * Turns a camera's stream of frames into one payment request, or an error to show. A code is parsed once,
 * however many frames show it. The app brings the camera: see {@link ScanFrame} for those that fit.
 */
export function useScanner(options: ScannerOptions): Scanner {
  check.fields("options", options, FIELDS);
  check.callback("parse", options.parse);
  check.callback("onRequest", options.onRequest);
  check.optional("permission", options.permission, check.text);
  const latest = useLatest(options);
  const round = useRef(newRound());
  const [failure, setFailure] = useState<ScanError | null>(null);

  useEffect(() => {
    round.current = newRound();
    return () => {
      round.current.over = true;
    };
  }, []);

  const onFrame = useCallback(
    (frame: ScanFrame) => {
      const current = round.current;
      if (current.over) return;
      const read = async (text: string): Promise<void> => {
        let request: PaymentRequest;
        try {
          request = await latest.current.parse(text);
        } catch (thrown) {
          if (!current.over) setFailure(named(thrown));
          return;
        }
        if (current.over) return;
        current.over = true;
        setFailure(null);
        latest.current.onRequest(request, text);
      };
      for (const text of textsOf(frame)) {
        if (current.seen.has(text)) continue;
        if (current.seen.size === REMEMBERED_CODES) current.seen.clear();
        current.seen.add(text);
        void read(text);
      }
    },
    [latest],
  );

  const onCameraError = useCallback((thrown: unknown) => {
    setFailure(cameraError(thrown));
  }, []);

  const reset = useCallback(() => {
    round.current.over = true;
    round.current = newRound();
    setFailure(null);
  }, []);

  const error = REFUSALS.includes(options.permission ?? "") ? DENIED : failure;
  return useMemo(
    () => ({ onFrame, onCameraError, error, reset }),
    [onFrame, onCameraError, error, reset],
  );
}
