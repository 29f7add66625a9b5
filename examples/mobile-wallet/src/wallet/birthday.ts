/** When a wallet was made. No earlier block can hold its payments, so the scan starts there. */

import { isCount } from "./records";
import { detectorStatus, type Connection } from "./servers";

/** A time in milliseconds suits any chain, and a height only its own. `null` is unknown. */
export type Birthday = { time: number } | { height: number; chainId: string } | null;

export function asBirthday(stored: unknown): Birthday {
  const { time, height, chainId } = Object(stored) as Record<string, unknown>;
  if (isCount(time)) return { time };
  return isCount(height) && typeof chainId === "string" ? { height, chainId } : null;
}

/** What `openWallet` takes. In doubt it is the detector's first block, which is slow but safe. */
export function startOn(connection: Connection, birthday: Birthday): number | Date {
  if (birthday && "time" in birthday) return new Date(birthday.time);
  return birthday?.chainId === connection.chainId ? birthday.height : connection.firstHeight;
}

/** Reads a height that these servers can scan from. */
export async function parseHeight(typed: string, connection: Connection): Promise<number> {
  if (!/^[1-9]\d*$/.test(typed.trim())) throw new Error("write the height in digits, from 1 up");
  const height = Number(typed);
  const { start_height: first, tip_height: tip } = await detectorStatus(connection.detector);
  // A new wallet's birthday may be the block that is mined next.
  if (height > tip + 1) throw new Error(`the chain has only reached height ${tip}`);
  if (height < first && !connection.lightwalletd)
    throw new Error(`the detector starts at ${first}: add a light-wallet server for older blocks`);
  return height;
}

/** Reads a height, a date such as 2026-09-30, or nothing. */
export async function parseBirthday(typed: string, connection: Connection): Promise<Birthday> {
  const text = typed.trim();
  if (!text) return null;
  if (/^\d+$/.test(text))
    return { height: await parseHeight(text, connection), chainId: connection.chainId };

  const [year = NaN, month = NaN, day = NaN] = text.split("-").map(Number);
  const date = new Date(year, month - 1, day);
  // `Date` reads 31 February as a day in March.
  if (!/^20\d\d-\d\d?-\d\d?$/.test(text) || date.getMonth() !== month - 1)
    throw new Error("write the birthday as a block height, or a date such as 2026-09-30");
  if (date.getTime() > Date.now()) throw new Error("that birthday is in the future");
  return { time: date.getTime() };
}
