/** The bridge's JSON, in which amounts are decimal strings and bytes are hex. */

const BIGINT_FIELDS = new Set([
  "amount",
  "fee",
  "extraFee",
  "addressIndex",
  "total",
  "spendable",
  "received",
  "change",
  "spent",
]);
const BYTES_FIELDS = new Set([
  "clueKey",
  "memoBytes",
  "recipient",
  "rho",
  "rseed",
  "path",
  "anchor",
]);

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function fromHex(hex: string): Uint8Array {
  return new Uint8Array(hex.length / 2).map((_, i) => parseInt(hex.slice(2 * i, 2 * i + 2), 16));
}

/** Parses the core's answer, giving each field its public type. */
export function revive(json: string): unknown {
  return JSON.parse(json, (field, value: unknown) => {
    if (typeof value !== "string") return value;
    if (BIGINT_FIELDS.has(field)) return BigInt(value);
    return BYTES_FIELDS.has(field) ? fromHex(value) : value;
  });
}

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
