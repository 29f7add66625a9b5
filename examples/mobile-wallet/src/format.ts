/** Amounts, sizes and errors as people read and write them. */

const DECIMALS = 8;
const MAX_ZATOSHIS = 2_100_000_000_000_000n;

/** Reads ZEC exactly. Decimal keypads in many languages have a comma and no point. */
export function parseZec(text: string): bigint {
  const [, whole = "", fraction = ""] = /^(\d*)(?:[.,](\d{0,8}))?$/.exec(text.trim()) ?? [];
  if (!whole && !fraction) throw new Error("write the amount in digits, with at most 8 decimals");
  if (/^[1-9]\d{0,2},\d{3}$/.test(text.trim()))
    throw new Error("that comma could mark thousands: leave it out, or add a 0 after the decimals");
  const zatoshis = BigInt(whole + fraction.padEnd(DECIMALS, "0"));
  if (zatoshis === 0n || zatoshis > MAX_ZATOSHIS)
    throw new Error("the amount must be above zero, and at most 21 million ZEC");
  return zatoshis;
}

export function formatZec(zatoshis: bigint): string {
  const digits = zatoshis.toString().padStart(DECIMALS + 1, "0");
  const decimal = `${digits.slice(0, -DECIMALS)}.${digits.slice(-DECIMALS)}`;
  return `${decimal.replace(/\.?0*$/, "")} ZEC`;
}

export function formatBytes(bytes: number): string {
  return bytes < 999_500 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The two ends of an address or a hash. */
export function abridge(text: string, keep = 12): string {
  return text.length <= 2 * keep + 1 ? text : `${text.slice(0, keep)}…${text.slice(-keep)}`;
}

/** An error's message, as a sentence. */
export function explain(error: unknown): string {
  const { message = String(error) } = Object(error) as { message?: string };
  return `${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.$/, "")}.`;
}
