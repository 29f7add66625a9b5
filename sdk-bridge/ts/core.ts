/**
 * What a binding of `zcash-omr-bridge` provides. Each item is documented there.
 *
 * A package's build resolves `#keyless-core`, `#core` and `#send-core` to the modules that export its
 * `loadKeylessCore`, `loadCore` and `loadSendCore`.
 */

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

/** The quick calls that need no keys. They are small enough for a module on the app's own thread. */
export interface KeylessCore extends Module {
  removeClueKey(address: string): Awaitable<string>;
  parsePayment(text: string, network?: rust.Network): Awaitable<Json<rust.PaymentRequest>>;
  paymentUri(payments: Json<rust.PaymentInput[]>): Awaitable<string>;
  carrierRequirements(
    question: Json<rust.RequirementsQuestion>,
  ): Awaitable<Json<rust.Requirements>>;
}

/** Keys and wallets. */
export interface Core extends Module {
  /** Lets the event loop turn. Only a binding that works on the JavaScript thread has it. */
  nextTask?(): Promise<void>;
  newPhrase(): Awaitable<string>;
  seedFromPhrase(phrase: string, passphrase: string): Awaitable<Uint8Array>;
  keysFromSeed(
    seed: Uint8Array,
    network: rust.Network,
    account: number,
    clueOnly: boolean,
  ): Awaitable<NativeKeys>;
  keysFromViewingKey(text: string, clueOnly: boolean): Awaitable<NativeKeys>;
  attachClues(pczt: Uint8Array, order: Json<rust.AttachOrder>): Awaitable<Uint8Array>;
  opReturnScript(targets: Json<rust.ClueTarget[]>, rseeds: Uint8Array): Awaitable<Uint8Array>;
}

/**
 * Proposing and proving. It has no objects: funds, proposals, PCZTs and outgoing transactions cross as
 * bytes, which the caller may use again. `now` is in seconds since 1970.
 *
 * Only `prepareProver`, `provePczt` and `extractOutgoing` are slow, and they share the proving key. No
 * other call should wait behind them.
 */
export interface SendCore extends Module {
  propose(funds: Uint8Array, order: Json<rust.ProposeOrder>, now: number): Awaitable<Uint8Array>;
  proposalTerms(proposal: Uint8Array): Awaitable<Json<rust.ProposalTerms>>;
  /** Nothing waits for it. A binding that works on the JavaScript thread leaves it out. */
  prepareProver?(): Awaitable<void>;
  createPczt(proposal: Uint8Array, funds: Uint8Array, now: number): Awaitable<Uint8Array>;
  pcztTxid(pczt: Uint8Array): Awaitable<string>;
  signPczt(
    pczt: Uint8Array,
    seed: Uint8Array,
    network: rust.Network,
    account: number,
  ): Awaitable<Uint8Array>;
  combinePczts(first: Uint8Array, second: Uint8Array): Awaitable<Uint8Array>;
  checkSigned(pczt: Uint8Array, funds: Uint8Array): Awaitable<Json<rust.SignedPczt>>;
  provePczt(
    pczt: Uint8Array,
    spendParameters: Uint8Array | undefined,
    outputParameters: Uint8Array | undefined,
  ): Awaitable<Uint8Array>;
  extractOutgoing(pczt: Uint8Array, funds: Uint8Array): Awaitable<Uint8Array>;
  /** Says that nobody waits for any proof any more. The calls under way may then fail. */
  cancelProof?(): void;
}

export interface NativeKeys {
  network(): Awaitable<Json<rust.Network>>;
  address(index: string): Awaitable<string>;
  findIndex(start: string): Awaitable<string>;
  viewingKey(kind: Json<rust.ViewingKeyKind>): Awaitable<string>;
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
  funds(): Awaitable<Uint8Array>;
  sentFor(proposalId: string): Awaitable<Uint8Array | undefined>;
  addOutgoing(outgoing: Uint8Array, now: number): Awaitable<Json<rust.SaveHead>>;
  withdraw(outgoing: Uint8Array): Awaitable<Json<rust.SaveHead>>;
  broadcast(outgoing: Uint8Array): Awaitable<Json<rust.Broadcast>>;
  checkBroadcast(outgoing: Uint8Array, status: number, body: Uint8Array): Awaitable<void>;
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
  exists(): Awaitable<boolean>;
  expirySeconds(): Awaitable<number | undefined>;
  names(): Awaitable<string[]>;
}

/** Runs calls into Rust, and turns whatever they throw into an `OmrError`. */
export type Call<C = Core> = <T>(body: (core: C) => Awaitable<T>) => Promise<T>;

/** Loads the core on first use, so that importing the package does nothing, and again if that failed. */
export function caller<C extends Module>(load: () => Awaitable<C>): Call<C> {
  let loading: Promise<C> | undefined;
  const start = (): Promise<C> =>
    Promise.resolve()
      .then(load)
      .catch((cause: unknown) => {
        loading = undefined;
        throw cause;
      });
  return async (body) => {
    let core: C | undefined;
    try {
      core = await (loading ??= start());
      return await body(core);
    } catch (cause) {
      if (cause instanceof OmrError) throw cause;
      const failure = core?.failure(cause);
      if (failure) throw new OmrError(failure.code as rust.ErrorCode, failure.message);
      throw new OmrError("internal", `the zcash-omr core failed: ${String(cause)}`, cause);
    }
  };
}
