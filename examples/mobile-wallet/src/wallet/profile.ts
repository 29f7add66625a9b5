/** What the app knows of its wallet, apart from the secret and the chain. */

import type { Keys } from "react-native-zcash-omr";

import { store } from "../platform/stores";
import { asBirthday, type Birthday } from "./birthday";
import { isCount, readRecord, writeRecord } from "./records";

const KEY = "profile";

export interface Profile {
  birthday: Birthday;
  isBackedUp: boolean;
  /** The diversifier index of the address on show, or `null` for the keys' default address. */
  addressIndex: number | null;
}

export async function loadProfile(): Promise<Profile> {
  const { birthday, isBackedUp, addressIndex } = await readRecord(KEY);
  return {
    birthday: asBirthday(birthday),
    isBackedUp: isBackedUp === true,
    addressIndex: addressIndex === null || isCount(addressIndex) ? addressIndex : 0,
  };
}

export async function updateProfile(change: Partial<Profile>): Promise<Profile> {
  const profile = { ...(await loadProfile()), ...change };
  await writeRecord(KEY, profile);
  return profile;
}

export async function removeProfile(): Promise<void> {
  await store.removeItem(KEY);
}

/**
 * An index that has every receiver, and has not been handed out. It follows the clock, since a counter would
 * start again after a restore or on a second device, and give two payers the same address.
 */
export async function nextAddressIndex(keys: Keys, { addressIndex }: Profile): Promise<number> {
  const start = Math.max((addressIndex ?? 0) + 1, Math.floor(Date.now() / 1000));
  return Number((await keys.findAddress(start)).index);
}
