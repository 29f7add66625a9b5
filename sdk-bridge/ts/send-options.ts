/** What an app tells a send. */

import type * as check from "./check.js";

/** A send's steps, in order. It leaves out those that it does not need. */
export type SendStep = "syncing" | "building" | "proving" | "saving" | "broadcasting";

export interface SendProgress {
  step: SendStep;
}

export interface AbortOptions {
  signal?: AbortSignal;
}

export interface ProgressOptions {
  /**
   * Up to the step `saving`, aborting rejects with `aborted` and leaves nothing behind. After it the payment
   * cannot be called back, and the result has `isBroadcast` false.
   */
  signal?: AbortSignal;
  /** Called as each step starts. */
  onProgress?: (progress: SendProgress) => void;
}

export interface SendOptions extends ProgressOptions {
  /** It is copied at the call, and the copy is wiped before the proof. Wipe your own. */
  seed: Uint8Array;
  /** The ZIP 32 account. The default is that of the wallet's keys, or 0 if they are from a viewing key. */
  account?: number;
}

export interface SendPcztOptions extends ProgressOptions {
  /**
   * What `exportPczt` gave. A hardware signer returns only a part of it, and the wallet remembers the rest
   * only until it is closed.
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
