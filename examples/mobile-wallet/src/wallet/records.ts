/** The app's own small records, in JSON beside the wallet's state. */

import { store } from "../platform/stores";

/** A record that is missing or damaged has no fields, so check the type of each. */
export async function readRecord(key: string): Promise<Record<string, unknown>> {
  const text = await store.getItem(key);
  try {
    return Object(JSON.parse(text ?? "{}")) as Record<string, unknown>;
  } catch {
    return {};
  }
}

export async function writeRecord(key: string, record: object): Promise<void> {
  await store.setItem(key, JSON.stringify(record));
}

export function isCount(value: unknown): value is number {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}
