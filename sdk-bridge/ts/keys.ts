import * as check from "./check.js";
import type { Call, NativeKeys, NativeWallet } from "./core.js";
import { OmrError } from "./errors.js";
import { decode, encode } from "./json.js";
import type { Network, ViewingKeyKind, WalletSettings } from "./types.js";

export interface ClueOnlyOptions {
  /**
   * Makes the account clue-only. Its addresses can be paid only with a clue, and wallets that know
   * nothing of clues refuse them. So its wallet scans only ranges too short to preview. Otherwise
   * the preview raises the `payment` events, and the balance is final unless there is a gap.
   *
   * **Use a dedicated account**, since the wallet can miss payments to any ordinary address that
   * the account has had. Pass the option at every start. Without it the wallet scans and finds
   * everything, but the keys give ordinary addresses, which you must not show for this account.
   *
   * @defaultValue `false`
   */
  clueOnly?: boolean;
}

/**
 * Which of a seed's accounts to use.
 *
 * @category Keys
 */
export interface AccountOptions extends ClueOnlyOptions {
  /** The network that the account is on. */
  network: Network;
  /**
   * The account's number under ZIP 32, which derives many separate accounts from one seed.
   *
   * @defaultValue 0
   */
  account?: number;
}

/**
 * The options of {@link parsePayment}.
 *
 * @category Addresses and requests
 */
export interface NetworkOptions {
  /**
   * The network that you expect. Input for another is refused with `wrong_network`.
   *
   * @defaultValue Any network.
   */
  network?: Network;
}

/**
 * The options of {@link deriveKeysFromViewingKey}.
 *
 * @category Keys
 */
export interface ViewingKeyOptions extends NetworkOptions, ClueOnlyOptions {}

/**
 * One account's viewing keys, from {@link deriveKeys} or {@link deriveKeysFromViewingKey}. They
 * give its addresses and open its wallet, but cannot spend. They show nothing when printed, and
 * leave the core's memory only by {@link Keys.viewingKey}.
 *
 * @category Keys
 */
export interface Keys {
  /** The network that they are for. */
  readonly network: Network;
  /** Whether they were derived with {@link AccountOptions.clueOnly}. */
  readonly clueOnly: boolean;
  /** Gives the address to show first: the first one that has every receiver, with its clue key. */
  defaultAddress(): Promise<string>;
  /**
   * Finds the first address that has every receiver, from the index `start` on. To get another, as
   * for each customer, start at `index + 1n`.
   *
   * @param start The first index to try, which is 0 by default.
   */
  findAddress(start?: number | bigint): Promise<{
    /** The index that was found. */
    index: bigint;
    /** The address there, with its clue key. */
    address: string;
  }>;
  /**
   * Gives the Unified Address at an index, with its clue key. About half of the indices have no
   * Sapling receiver: {@link Keys.findAddress} skips those. If the keys are from a viewing key with
   * an expiry, the address has it too.
   *
   * @param index The diversifier index, which is 0 by default.
   */
  address(index?: number | bigint): Promise<string>;
  /**
   * Exports the Unified Viewing Key, for {@link deriveKeysFromViewingKey} or another wallet. Keep
   * it private.
   */
  viewingKey(kind: ViewingKeyKind): Promise<string>;
  /**
   * Adds the clue key to one of the account's Unified Addresses, such as one that another wallet
   * made, and keeps all else. If the keys are from a viewing key with an expiry, the result has the
   * earlier of that and the address's own.
   *
   * @throws `foreign_address` if the address has a shielded receiver that these keys do not own.
   */
  addClueKey(address: string): Promise<string>;
  /**
   * Returns `pczt` with a tag on its Ironwood change, by which a preview finds that change. **Call
   * it for every transaction that you build yourself**, with clues or without, before the IO
   * Finalizer. It costs nothing, and needs a full viewing key.
   *
   * Change with no tag waits for the scan, and leaves a clue-only account with a gap. Such an
   * account must also give every transaction a change output, even of zero.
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
