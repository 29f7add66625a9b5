import * as check from "./check.js";
import type { Call, NativeKeys, NativeWallet } from "./core.js";
import { OmrError } from "./errors.js";
import { decode, encode } from "./json.js";
import type { Network, ViewingKeyKind, WalletSettings } from "./types.js";

export interface ClueOnlyOptions {
  /**
   * Give out addresses that can be paid only with a clue, so that the wallet need not scan a long range.
   * **Use a dedicated account**: the wallet can miss payments to any ordinary address that it has had.
   * Off by default.
   */
  clueOnly?: boolean;
}

export interface AccountOptions extends ClueOnlyOptions {
  network: Network;
  /** The ZIP 32 account. The default is 0. */
  account?: number;
}

export interface NetworkOptions {
  /** Fail with `wrong_network` unless the input is for this network. */
  network?: Network;
}

export interface ViewingKeyOptions extends NetworkOptions, ClueOnlyOptions {}

/** One account's viewing keys. They cannot spend, and leave the core's memory only by `viewingKey`. */
export interface Keys {
  readonly network: Network;
  /** Whether they were derived with `clueOnly`. */
  readonly clueOnly: boolean;
  /** The address to show first: the first one that has every receiver, with its clue key. */
  defaultAddress(): Promise<string>;
  /**
   * The first address that has every receiver, from the index `start` (0 by default) on. For the next one,
   * start at `index + 1n`.
   */
  findAddress(start?: number | bigint): Promise<{ index: bigint; address: string }>;
  /**
   * The Unified Address at a diversifier index (0 by default), with its clue key. About half of the indices
   * have no Sapling receiver. It has the expiry of the viewing key that the keys are from, if that has one.
   */
  address(index?: number | bigint): Promise<string>;
  /** The Unified Viewing Key, for `deriveKeysFromViewingKey` or another wallet. Keep it private. */
  viewingKey(kind: ViewingKeyKind): Promise<string>;
  /**
   * One of the account's Unified Addresses, with its clue key added and all else kept. If it would outlast
   * the viewing key that the keys are from, it also gets that key's expiry.
   */
  addClueKey(address: string): Promise<string>;
  /**
   * Returns `pczt` with a tag on its Ironwood change, by which a preview finds that change. **Call it for
   * every transaction that you build yourself**, before the IO Finalizer, with clues or without. It
   * costs nothing, and needs a full viewing key.
   */
  tagChange(pczt: Uint8Array): Promise<Uint8Array>;
  /** Wipes the keys. A wallet that was opened with them keeps its own copy until it is closed. */
  dispose(): void;
}

/** A registered symbol, so that keys work with any copy of the package that has the same bridge. */
const OPEN_WALLET = Symbol.for("zcash-omr.openWallet.v3");

interface WalletOpener {
  /** The ZIP 32 account, or 0 if it is unknown. */
  account: number;
  open: (
    settings: WalletSettings,
    saved: Uint8Array | undefined,
  ) => Promise<{ native: NativeWallet; call: Call }>;
}

export function walletOpener(keys: Keys): WalletOpener {
  const opener = (Object(keys) as { [OPEN_WALLET]?: WalletOpener })[OPEN_WALLET];
  if (!opener) throw check.invalid("keys", "the result of deriveKeys or deriveKeysFromViewingKey");
  return opener;
}

function decimalIndex(name: string, index: number | bigint): string {
  if (typeof index === "bigint") return index.toString();
  return check.integer(name, index, 0, Number.MAX_SAFE_INTEGER).toString();
}

/** Only closures hold the handle, so nothing that prints or serialises the result can reach it. */
async function wrap(call: Call, handle: NativeKeys, clueOnly: boolean, account = 0): Promise<Keys> {
  let native: NativeKeys | undefined = handle;
  const live = (): NativeKeys => {
    if (!native) throw new OmrError("disposed", "the keys have been disposed of");
    return native;
  };
  const keys: Keys = {
    network: decode(await call(() => handle.network())),
    clueOnly,
    defaultAddress: async () => (await keys.findAddress()).address,
    async findAddress(start = 0) {
      const index = BigInt(await call(() => live().findIndex(decimalIndex("start", start))));
      return { index, address: await keys.address(index) };
    },
    address: (index = 0) => call(() => live().address(decimalIndex("index", index))),
    viewingKey: (kind) =>
      call(() => {
        if (!["incoming", "full"].includes(kind))
          throw check.invalid("kind", '"incoming" or "full"');
        return live().viewingKey(encode(kind));
      }),
    addClueKey: (address) => call(() => live().addClueKey(check.text("address", address))),
    tagChange: (pczt) => call(() => live().tagChange(check.bytes("pczt", pczt))),
    dispose() {
      native?.free();
      native = undefined;
    },
  };
  const open: WalletOpener["open"] = async (settings, saved) => ({
    native: await call(() => live().openWallet(encode(settings), saved)),
    call,
  });
  return Object.freeze(Object.defineProperty(keys, OPEN_WALLET, { value: { account, open } }));
}

/** Copies the seed at once, since a careful caller wipes it as soon as its call returns. */
export async function withSeed<T>(
  seed: Uint8Array,
  use: (copy: Uint8Array) => Promise<T>,
): Promise<T> {
  const copy = Uint8Array.from(check.bytes("seed", seed));
  try {
    return await use(copy);
  } finally {
    copy.fill(0);
  }
}

export async function deriveKeys(
  call: Call,
  seed: Uint8Array,
  options: AccountOptions,
): Promise<Keys> {
  const { network, account = 0 } = check.fields("options", options, {
    network: true,
    account: true,
    clueOnly: true,
  });
  const clueOnly = check.flag("clueOnly", options.clueOnly);
  const derive = (copy: Uint8Array): Promise<NativeKeys> =>
    call((core) =>
      core.keysFromSeed(
        copy,
        check.text("network", network),
        check.integer("account", account),
        clueOnly,
      ),
    );
  return wrap(call, await withSeed(seed, derive), clueOnly, account);
}

export function deriveKeysFromViewingKey(
  call: Call,
  viewingKey: string,
  options: ViewingKeyOptions = {},
): Promise<Keys> {
  return call(async (core) => {
    const { network } = check.fields("options", options, { network: true, clueOnly: true });
    const clueOnly = check.flag("clueOnly", options.clueOnly);
    const handle = await core.keysFromViewingKey(check.text("viewingKey", viewingKey), clueOnly);
    const keys = await wrap(call, handle, clueOnly);
    if (network !== undefined && network !== keys.network) {
      keys.dispose();
      throw new OmrError("wrong_network", `wrong network: the viewing key is for ${keys.network}`);
    }
    return keys;
  });
}
