/** Amounts, sizes, times and errors as people read and write them. */

import type { Pool } from "react-native-zcash-omr";

const DECIMALS = 8;
const MAX_ZATOSHIS = 2_100_000_000_000_000n;

export const POOL_NAMES: Record<Pool, string> = {
  sapling: "Sapling",
  orchard: "Orchard",
  ironwood: "Ironwood",
};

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

/** An amount without its unit. */
export function formatAmount(zatoshis: bigint): string {
  const digits = zatoshis.toString().padStart(DECIMALS + 1, "0");
  return `${digits.slice(0, -DECIMALS)}.${digits.slice(-DECIMALS)}`.replace(/\.?0*$/, "");
}

export function formatZec(zatoshis: bigint): string {
  return `${formatAmount(zatoshis)} ZEC`;
}

/** A gain or a loss, with its sign. */
export function formatChange(zatoshis: bigint): string {
  return zatoshis < 0n ? `−${formatZec(-zatoshis)}` : `+${formatZec(zatoshis)}`;
}

export function formatBytes(bytes: number): string {
  return bytes < 999_500 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The local day, in the form that a birthday is typed in. */
export function formatDate(date: Date): string {
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

export function formatTime(unixSeconds: number): string {
  const style = { dateStyle: "medium", timeStyle: "short" } as const;
  return new Date(unixSeconds * 1000).toLocaleString(undefined, style);
}

/** An error's message, as a sentence. */
export function explain(error: unknown): string {
  const { message = String(error) } = Object(error) as { message?: string };
  return `${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.$/, "")}.`;
}
