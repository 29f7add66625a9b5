/** What a binding of `zcash-omr-bridge` provides. Each item is documented there. */

import { OmrError } from "./errors.js";
import type { Json } from "./json.js";
import type * as rust from "./types.js";

/** A binding may do a call's work on another thread. */
export type Awaitable<T> = T | Promise<T>;

/** What every module of a binding has. */
export interface Module {
  /** The Rust error in a thrown value, if it holds one. */
  failure(thrown: unknown): { code: string; message: string } | undefined;
}

/** A state machine that yields one request at a time, and takes its response. */
export interface Machine<Step> {
  step(): Awaitable<Json<Step> | undefined>;
  requestBody(): Awaitable<Uint8Array>;
  respond(status: number, body: Uint8Array): Awaitable<void>;
  /** Wipes and releases the Rust object. */
  free(): void;
}

export interface Core extends Module {
  /** Lets the event loop turn. Only a binding that works on the JavaScript thread has it. */
  nextTask?(): Promise<void>;
  keysFromSeed(
    seed: Uint8Array,
    network: rust.Network,
    account: number,
    clueOnly: boolean,
  ): Awaitable<NativeKeys>;
  keysFromViewingKey(text: string, clueOnly: boolean): Awaitable<NativeKeys>;
  removeClueKey(address: string): Awaitable<string>;
  parsePayment(text: string, network?: rust.Network): Awaitable<Json<rust.PaymentRequest>>;
  paymentUri(payments: Json<rust.PaymentInput[]>): Awaitable<string>;
  carrierRequirements(
    question: Json<rust.RequirementsQuestion>,
  ): Awaitable<Json<rust.Requirements>>;
  attachClues(pczt: Uint8Array, order: Json<rust.AttachOrder>): Awaitable<Uint8Array>;
  opReturnScript(targets: Json<rust.ClueTarget[]>, rseeds: Uint8Array): Awaitable<Uint8Array>;
}

export interface NativeKeys {
  network(): Json<rust.Network>;
  address(index: string): Awaitable<string>;
  addClueKey(address: string): Awaitable<string>;
  tagChange(pczt: Uint8Array): Awaitable<Uint8Array>;
  openWallet(
    settings: Json<rust.WalletSettings>,
    saved: Uint8Array | undefined,
  ): Awaitable<NativeWallet>;
  /** Wipes and releases the Rust object. */
  free(): void;
}

export interface NativeWallet {
  startSync(settings: Json<rust.SyncSettings>): Awaitable<void>;
  poll(): Awaitable<Json<rust.Step>>;
  takeBytes(): Awaitable<Uint8Array>;
  runJobs(): Awaitable<void>;
  receive(id: number, status: number, body: Uint8Array): Awaitable<void>;
  cancelSync(): Awaitable<void>;
  saveChanges(): Awaitable<Json<rust.SaveHead> | undefined>;
  saveFailed(): Awaitable<void>;
  rescan(height: number): Awaitable<void>;
  snapshot(lastEvent: number): Awaitable<Json<rust.Snapshot>>;
  spendableNotes(): Awaitable<Json<rust.SpendableNote[]>>;
  acknowledge(id: number): Awaitable<void>;
  /** Wipes and releases the Rust object. */
  free(): void;
}

export interface DirectoryCore extends Module {
  startLookUp(order: Json<rust.LookUpOrder>): Awaitable<NativeLookUp>;
}

export interface NativeLookUp extends Machine<rust.LookUpStep> {
  addresses(): Awaitable<Json<rust.Addresses>>;
}

export interface VaultCore extends Module {
  openVault(seed: Uint8Array, settings: Json<rust.VaultSettings>): Awaitable<NativeVault>;
}

export interface NativeVault extends Machine<rust.VaultStep> {
  start(operation: Json<rust.VaultOperation>, name: string, value: Uint8Array): Awaitable<void>;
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
      if (failure) throw new OmrError(failure.code as rust.ErrorCode, failure.message);
      throw new OmrError("internal", `the zcash-omr core failed: ${String(cause)}`, cause);
    }
  };
}
