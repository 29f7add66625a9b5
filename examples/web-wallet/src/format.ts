/** Amounts, sizes, times and errors as people read and write them. */

const DECIMALS = 8;
const COIN = 10n ** BigInt(DECIMALS);
const MAX_MONEY = 21_000_000n * COIN;

/** Reads ZEC as zatoshis, exactly. A comma could mark decimals or thousands, so it is refused. */
export function parseZec(text: string): bigint {
  const [, coins = "", fraction = ""] = /^(\d*)(?:\.(\d{0,8}))?$/.exec(text.trim()) ?? [];
  if (coins + fraction === "") {
    throw new Error("Write the amount in digits, with a point and at most 8 decimals, as in 0.25.");
  }
  const zatoshis = BigInt(coins + fraction.padEnd(DECIMALS, "0"));
  if (zatoshis === 0n) throw new Error("The amount must be more than zero.");
  if (zatoshis > MAX_MONEY) throw new Error("That is over 21 million ZEC.");
  return zatoshis;
}

export function formatZec(zatoshis: bigint): string {
  const fraction = (zatoshis % COIN).toString().padStart(DECIMALS, "0").replace(/0+$/, "");
  return (zatoshis / COIN).toString() + (fraction && `.${fraction}`);
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${formatCount(bytes)} B`;
  if (bytes < 999_950) return `${(bytes / 1e3).toFixed(1)} kB`;
  return `${(bytes / 1e6).toFixed(2)} MB`;
}

/** Such as "1 clue" and "2 clues". */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatTime(seconds: number): string {
  const time = new Date(1000 * seconds);
  return time.toLocaleString(undefined, {
    year: time.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
}

export function formatBirthday(birthday: number | Date): string {
  return typeof birthday === "number"
    ? `Block ${formatCount(birthday)}`
    : birthday.toLocaleDateString(undefined, { dateStyle: "long" });
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** An error's message, as a sentence. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return capitalise(message) + (/[.?]$/.test(message) ? "" : ".");
}
