import type { ErrorCode } from "./types.js";

export type { ErrorCode };

const BRAND = Symbol.for("zcash-omr.error");

/** Every error that this package throws. Its message is one line, and holds no secret. */
export class OmrError extends Error {
  override readonly name = "OmrError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Also true for errors from another copy of the package. */
  static override [Symbol.hasInstance](value: unknown): value is OmrError {
    return typeof value === "object" && value !== null && BRAND in value;
  }
}

/** What a thrown value says, for the end of a message. */
export function reason(thrown: unknown): string {
  const { message, cause } = Object(thrown) as { message?: unknown; cause?: unknown };
  // Node's fetch says only "fetch failed", and keeps the reason in its cause.
  const detail = (Object(cause) as { message?: unknown }).message;
  const parts = [message ?? thrown, detail].filter((part) => typeof part === "string" && part);
  return parts.join(": ").replace(/\s+/g, " ").slice(0, 300) || "no reason given";
}
