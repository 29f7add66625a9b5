/** What a binding of `zcash-omr-bridge` provides. Strings named `json` hold JSON. */

import { OmrError, type ErrorCode } from "./errors.js";

/** A binding may do a call's work on another thread. */
export type Awaitable<T> = T | Promise<T>;

/** What every module of a binding has. */
export interface Module {
  /** The Rust error in a thrown value, if it holds one. */
  failure(thrown: unknown): { code: string; message: string } | undefined;
}

/** A state machine that yields requests and takes responses. */
export interface Machine {
  step(): Awaitable<string | undefined>;
  requestBody(): Awaitable<Uint8Array>;
  respond(status: number, body: Uint8Array): Awaitable<void>;
  /** Wipes and releases the Rust object. */
  free(): void;
}

export interface Core extends Module {
  keysFromSeed(seed: Uint8Array, network: string, account: number): Awaitable<NativeKeys>;
  keysFromViewingKey(text: string): Awaitable<NativeKeys>;
  removeClueKey(address: string): Awaitable<string>;
  parsePayment(text: string, network: string | undefined): Awaitable<string>;
  paymentUri(json: string): Awaitable<string>;
  carrierRequirements(json: string): Awaitable<string>;
  attachClues(pczt: Uint8Array, json: string): Awaitable<Uint8Array>;
  opReturnScript(json: string, rseeds: Uint8Array): Awaitable<Uint8Array>;
}

export interface NativeKeys {
  network(): string;
  address(index: string): Awaitable<string>;
  addClueKey(address: string): Awaitable<string>;
  openWallet(birthday: number, saved: Uint8Array | undefined): Awaitable<NativeWallet>;
  /** Wipes and releases the Rust object. */
  free(): void;
}

export interface NativeWallet extends Machine {
  startSync(json: string): Awaitable<void>;
  settle(): Awaitable<string>;
  spendableNotes(): Awaitable<string>;
  acknowledge(id: number): Awaitable<void>;
  save(): Awaitable<Uint8Array>;
}

export interface DirectoryCore extends Module {
  startLookUp(json: string): Awaitable<NativeLookUp>;
}

export interface NativeLookUp extends Machine {
  addresses(): Awaitable<string>;
}

export interface VaultCore extends Module {
  openVault(seed: Uint8Array, json: string): Awaitable<NativeVault>;
}

export interface NativeVault extends Machine {
  start(operation: string, name: string, value: Uint8Array): Awaitable<void>;
  value(): Awaitable<Uint8Array | undefined>;
  existed(): Awaitable<boolean>;
  names(): Awaitable<string[]>;
}

/** Runs calls into Rust, and turns whatever they throw into an `OmrError`. */
export type Call<C = Core> = <T>(body: (core: C) => Awaitable<T>) => Promise<T>;

/** Loads the core on first use, so that importing the package does nothing. */
export function caller<C extends Module>(load: () => Awaitable<C>): Call<C> {
  let loading: Awaitable<C> | undefined;
  return async (body) => {
    let core: C | undefined;
    try {
      core = await (loading ??= load());
      return await body(core);
    } catch (cause) {
      if (cause instanceof OmrError) throw cause;
      const failure = core?.failure(cause);
      if (failure) throw new OmrError(failure.code as ErrorCode, failure.message);
      throw new OmrError("internal", `the zcash-omr core failed: ${String(cause)}`, cause);
    }
  };
}
