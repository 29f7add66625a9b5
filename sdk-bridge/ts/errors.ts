/** The stable names of errors. Later releases may add more. */
export type ErrorCode =
  | "invalid_argument"
  | "too_large"
  | "invalid_key"
  | "not_zcash"
  | "invalid_address"
  | "invalid_uri"
  | "invalid_memo"
  | "wrong_network"
  | "foreign_address"
  | "invalid_pczt"
  | "pczt_finalised"
  | "insufficient_padding"
  | "insufficient_fee"
  | "invalid_state"
  | "birthday_too_early"
  | "detector_unavailable"
  | "detector_refused"
  | "bad_response"
  | "conflict"
  | "vault_full"
  | "tampered"
  | "aborted"
  | "disposed"
  | "storage_failed"
  | "listener_failed"
  | "internal";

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
