/** What an app tells a send. */

import type * as check from "./check.js";

/**
 * The steps of a send, in order. It leaves out those that it does not need.
 *
 * - `"syncing"`: it catches up with the chain, on the same terms as {@link Wallet.propose}.
 * - `"building"`: it selects the notes again, builds and signs. Its copy of the seed is then wiped.
 * - `"proving"`: it makes the proof. That takes seconds natively, and longer in WebAssembly.
 * - `"saving"`: it stores the transaction, and locks its notes.
 * - `"broadcasting"`: it gives the transaction to the light-wallet server, or to the detector if
 *   there is none.
 *
 * If the app aborts or is killed before the transaction is stored, nothing is left behind. From
 * then on, each later sync broadcasts it again until it is mined or expires.
 *
 * @category Sending
 */
export type SendStep = "syncing" | "building" | "proving" | "saving" | "broadcasting";

/**
 * How far a send has come.
 *
 * @category Sending
 */
export interface SendProgress {
  /** The step that is starting. */
  step: SendStep;
}

/**
 * The options of {@link Wallet.exportPczt}.
 *
 * @category Sending
 */
export interface AbortOptions {
  /** Aborts the call, which then rejects with `aborted`. */
  signal?: AbortSignal;
}

export interface ProgressOptions {
  /**
   * Aborts the send. Until the transaction is saved, that rejects with `aborted` and leaves nothing
   * behind. Afterwards the payment cannot be called back, and the result's `isBroadcast` is false.
   */
  signal?: AbortSignal;
  /** Called as each step starts. */
  onProgress?: (progress: SendProgress) => void;
}

/**
 * The options of {@link Wallet.send}.
 *
 * @category Sending
 */
export interface SendOptions extends ProgressOptions {
  /**
   * The seed that the wallet's keys are from. Another is refused with `invalid_key`. It is copied
   * at the call, and the copy is wiped before the proof. Wipe your own with `seed.fill(0)`.
   */
  seed: Uint8Array;
  /**
   * The ZIP 32 account to sign for.
   *
   * @defaultValue That of the wallet's keys, or 0 if they are from a viewing key.
   */
  account?: number;
}

/**
 * The options of {@link Wallet.sendPczt}.
 *
 * @category Sending
 */
export interface SendPcztOptions extends ProgressOptions {
  /**
   * What {@link Wallet.exportPczt} gave. A signer may return only a part of it. The wallet
   * remembers its last 16 exports until it is closed, so pass this only for an older one, or after
   * a restart.
   */
  exported?: Uint8Array;
}

export const ABORT_FIELDS: check.Fields<AbortOptions> = { signal: true };

export const SEND_FIELDS: check.Fields<SendOptions> = {
  seed: true,
  account: true,
  signal: true,
  onProgress: true,
};

export const SEND_PCZT_FIELDS: check.Fields<SendPcztOptions> = {
  exported: true,
  signal: true,
  onProgress: true,
};
