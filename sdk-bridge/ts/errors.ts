import type { ErrorCode } from "./types.js";

export type { ErrorCode };

const BRAND = Symbol.for("zcash-omr.error");

/**
 * Every error that this package throws. Act on its {@link OmrError.code}, which is stable. Its
 * message is one line for people, and holds no secret.
 *
 * @example
 * ```ts
 * try {
 *   await wallet.sync();
 * } catch (error) {
 *   if (error instanceof OmrError && error.code === "detector_unavailable") showOffline();
 *   else throw error;
 * }
 * ```
 *
 * @category Errors
 */
export class OmrError extends Error {
  /** The same for every error. */
  override readonly name = "OmrError";
  /**
   * What went wrong. Later releases may add codes.
   *
   * **The call itself**
   *
   * - `invalid_argument`: the message names the argument, and for an unknown field its likely
   *   spelling. It is also the code for a platform that lacks or forbids WebAssembly, a script of
   *   the package that cannot be loaded, and a worker of `configureWorkers` that does not start.
   * - `too_large`: an input is past a size limit.
   * - `disposed`: the wallet or vault has been closed, or the keys disposed of.
   * - `aborted`: the app's signal aborted the call.
   * - `listener_failed`: one of the app's listeners or callbacks threw.
   *
   * **Text that a user brought**
   *
   * - `not_zcash`: it is neither a Zcash address nor a `zcash:` URI.
   * - `invalid_address`, `invalid_uri`, `invalid_memo`, `invalid_phrase`: it is damaged, or breaks
   *   the rules for its kind.
   * - `invalid_key`: a seed or a viewing key cannot be used, or the seed is not the wallet's.
   * - `wrong_network`: an address, a key or a detector belongs to another network.
   * - `foreign_address`: an address has a shielded receiver that the keys do not own.
   *
   * **Syncing**
   *
   * - `detector_unavailable`, `lightwalletd_unavailable`: that server gave no answer or was busy,
   *   after all retries. Try again later.
   * - `detector_refused`, `lightwalletd_refused`, `bad_response`: it is the wrong server, or a
   *   faulty one.
   * - `birthday_too_early`: no server has the first block that the wallet needs.
   * - `birthday_too_late`: the birthday is a height that the chain cannot have reached, or a time
   *   in the future. Open the wallet with the right one.
   * - `servers_disagree`: the two operators gave different blocks, three times running. Nothing
   *   from those blocks is credited.
   * - `stale`: a server is behind the wallet, its birthday or the other server, or its tip is old.
   *   What there was is scanned, and the balance is not final.
   * - `different_chain`: the server's chain shares no recent block with the wallet's. Nothing is
   *   forgotten: change the server, or call {@link Wallet.rescan}.
   *
   * **Sending.** After any of these, nothing was paid.
   *
   * - `insufficient_funds`: what can be spent now does not cover the payments and the fee.
   * - `tex_address`: a TEX address takes only transparent funds, and this wallet has none.
   * - `address_expired`: an address has expired, or could before the transaction is mined.
   * - `not_synced`: the sync before the send did not reach the tip.
   * - `proposal_outdated`: the proposal's terms no longer hold. Propose again.
   * - `sapling_parameters`: Sapling's parameters are needed, and are missing or not the right ones.
   * - `proving_failed`: the transaction could not be built or proved.
   * - `transaction_refused`: the node refused it. Its notes can be spent again.
   *
   * **PCZTs**
   *
   * - `invalid_pczt`: it cannot be read, lacks what a clue or a tag needs, or came back from its
   *   signer unsigned or changed.
   * - `pczt_finalised`: it is already finalised or signed, so it can take no clue or tag.
   * - `insufficient_padding`, `insufficient_fee`: it was not built as {@link carrierRequirements}
   *   says.
   *
   * **Storage**
   *
   * - `invalid_state`: the saved state is damaged, is from a later release, or belongs to other
   *   keys.
   * - `storage_failed`: the storage could not load or save.
   * - `storage_in_use`: another wallet, tab or process has it open.
   *
   * **Vaults**
   *
   * - `conflict`: another device used the vault during the operation. Trying again is safe.
   * - `vault_full`: there is no room for another name.
   * - `vault_gone`: the vault has expired, or was erased or lost, since it was opened.
   * - `tampered`: what the vault holds is not what was written.
   *
   * **Anything else**
   *
   * - `internal`: a bug, a worker that crashed, or a platform that lacks secure randomness.
   */
  readonly code: ErrorCode;

  /** Makes an error, as for a test's stand-in. The message must hold no secret. */
  constructor(code: ErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Also true for errors from another copy of the package. */
  static override [Symbol.hasInstance](value: unknown): value is OmrError {
    return typeof value === "object" && value !== null && BRAND in value;
  }
}

/** What a thrown value says, for the end of a message. */
export function reason(thrown: unknown): string {
  const { message, cause } = Object(thrown) as { message?: unknown; cause?: unknown };
  // Node's fetch says only "fetch failed", and keeps the reason in its cause.
  const detail = (Object(cause) as { message?: unknown }).message;
  const parts = [message ?? thrown, detail].filter((part) => typeof part === "string" && part);
  return parts.join(": ").replace(/\s+/g, " ").slice(0, 300) || "no reason given";
}
