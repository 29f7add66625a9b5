import { OmrError, reason } from "../../../sdk-bridge/ts/errors.js";

/** Gives a code to whatever an app's own function threw. */
export function named(thrown: unknown): OmrError {
  return thrown instanceof OmrError ? thrown : new OmrError("internal", reason(thrown), thrown);
}
