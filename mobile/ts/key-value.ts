/**
 * A wallet's state in a store of strings that has no transactions, and cannot list its keys.
 *
 * The wallet's key holds a small state itself, in hex, or else an index of pieces. Pieces are written
 * first and the index last, so a cut between any two writes leaves the old state or the new. There
 * are two banks of pieces, and a whole new state goes to the one that is not in use. A bank is filled
 * upwards from 0 and emptied downwards, so counting finds whatever a cut has left in it.
 */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";

import * as check from "../../sdk-bridge/ts/check.js";
import { concat } from "../../sdk-bridge/ts/json.js";
import {
  builtIn,
  checkKept,
  extended,
  refuseOptions,
  type WalletStorage,
} from "../../sdk-bridge/ts/storage.js";
import { lockKey } from "./key-value-lock.js";
import { read, remove, type KeyValueStore } from "./key-value-store.js";

export type { KeyValueStore };

/** 512 kB as hex in UTF-16. Android cannot read back a row of over 2 MB. */
const PIECE_BYTES = 1 << 17;
/** A last piece under this size is written again with what is added, so that keys stay few. */
const SMALL_BYTES = 1 << 11;

const BANKS = ["a", "b"] as const;
type Bank = (typeof BANKS)[number];

interface Index {
  version: 2;
  bank: Bank;
  pieces: number;
  /** The state's length. After a cut, the last piece may run past it. */
  bytes: number;
  lastPieceBytes: number;
}

const isHex = (text: string): boolean => text.length % 2 === 0 && !/[^0-9a-f]/.test(text);

function parseIndex(text: string): Index | undefined {
  try {
    const fields = JSON.parse(text) as Record<keyof Index, unknown>;
    const counts = [fields.pieces, fields.bytes, fields.lastPieceBytes];
    const isIndex =
      fields.version === 2 &&
      BANKS.includes(fields.bank as Bank) &&
      counts.every((count) => Number.isSafeInteger(count) && (count as number) > 0);
    return isIndex ? (fields as Index) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A storage for `openWallet` that keeps the wallet's encrypted state in a store of strings.
 *
 * One wallet at a time can have a key open. A second waits up to a second for the first to close, and
 * is then refused with `storage_in_use`. That holds within an app and across a site's tabs, but does
 * not reach another process on a phone, such as an app extension.
 *
 * @param store - AsyncStorage, `expo-sqlite/kv-store` and `localStorage` can be passed as they are.
 * @param key - The state goes under this key, and under keys that start with it and a dot. Give each
 * wallet its own.
 *
 * @example
 * MMKV names its methods differently, so it needs an adapter. Add a `removeItem` that deletes the key.
 * ```ts
 * const storage = keyValueStorage(
 *   { getItem: (key) => mmkv.getString(key), setItem: (key, value) => mmkv.set(key, value) },
 *   "wallet-0",
 * );
 * ```
 */
export function keyValueStorage(store: KeyValueStore, key: string): WalletStorage;
export function keyValueStorage(
  store: KeyValueStore,
  key: string,
  options?: unknown,
): WalletStorage {
  const methods = check.object("store", store) as Record<keyof KeyValueStore, unknown>;
  check.callback("store.getItem", methods.getItem);
  check.callback("store.setItem", methods.setItem);
  check.optional("store.removeItem", methods.removeItem, check.callback);
  check.text("key", key);
  refuseOptions("keyValueStorage", options);
  const pieceKey = (bank: Bank, number: number): string => `${key}.piece-${bank}${String(number)}`;

  async function readRoot(): Promise<{ hex?: string; index?: Index }> {
    const text = await store.getItem(key);
    if (text === null || text === undefined) return {};
    if (isHex(text)) return { hex: text };
    const index = parseIndex(text);
    if (!index) throw new Error(`the item ${key} holds something else`);
    return { index };
  }

  async function readPiece(bank: Bank, number: number): Promise<Uint8Array> {
    const hex = await read(store, pieceKey(bank, number));
    if (hex === undefined || !isHex(hex))
      throw new Error(`the item ${pieceKey(bank, number)} is missing or damaged`);
    return hexToBytes(hex);
  }

  /** Writes `bytes` as the pieces from `first` on, and then the index that takes them in. */
  async function commit(
    bank: Bank,
    first: { number: number; offset: number },
    bytes: Uint8Array,
  ): Promise<Index> {
    const index: Index = {
      version: 2,
      bank,
      pieces: first.number,
      bytes: first.offset + bytes.length,
      lastPieceBytes: 0,
    };
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      const piece = bytes.subarray(at, at + PIECE_BYTES);
      await store.setItem(pieceKey(bank, index.pieces++), bytesToHex(piece));
      index.lastPieceBytes = piece.length;
    }
    await store.setItem(key, JSON.stringify(index));
    return index;
  }

  /** Removes every piece that `index` does not count. */
  async function sweep(index: Index | undefined): Promise<void> {
    for (const bank of BANKS) {
      const used = bank === index?.bank ? index.pieces : 0;
      let end = used;
      while ((await read(store, pieceKey(bank, end))) !== undefined) end++;
      while (end > used) await remove(store, pieceKey(bank, --end));
    }
  }

  async function load(): Promise<Uint8Array | undefined> {
    const { hex, index } = await readRoot();
    if (!index) return hex === undefined ? undefined : hexToBytes(hex);
    const pieces = [];
    for (let number = 0; number < index.pieces; number++)
      pieces.push(await readPiece(index.bank, number));
    const state = concat(pieces);
    checkKept(index.bytes, state.length);
    return state.subarray(0, index.bytes);
  }

  async function replace(old: Index | undefined, state: Uint8Array): Promise<void> {
    let index;
    if (state.length < SMALL_BYTES) await store.setItem(key, bytesToHex(state));
    else index = await commit(old?.bank === "a" ? "b" : "a", { number: 0, offset: 0 }, state);
    await sweep(index);
  }

  async function append(keep: number, piece: Uint8Array): Promise<void> {
    const { index } = await readRoot();
    if (index?.bytes !== keep) return replace(index, extended(await load(), keep, piece));
    if (piece.length === 0) return;
    const { bank, pieces, lastPieceBytes } = index;
    if (lastPieceBytes >= SMALL_BYTES) {
      await commit(bank, { number: pieces, offset: keep }, piece);
    } else {
      const last = extended(await readPiece(bank, pieces - 1), lastPieceBytes, piece);
      await commit(bank, { number: pieces - 1, offset: keep - lastPieceBytes }, last);
    }
  }

  return builtIn({
    load,
    save: async (state) => replace((await readRoot()).index, state),
    append,
    async lock() {
      const release = await lockKey(store, key);
      try {
        await sweep((await readRoot()).index);
      } catch (error) {
        await release();
        throw error;
      }
      return release;
    },
  });
}
