// Generated from the Rust types in ../src, by:
// UPDATE_TYPES=1 cargo test --release --workspace --lib typescript && npx prettier --write sdk-bridge/ts/types.ts

/** The stable names of errors. Later releases may add more. */
export type ErrorCode =
  | "invalid_argument"
  | "too_large"
  | "invalid_key"
  | "not_zcash"
  | "invalid_address"
  | "invalid_uri"
  | "invalid_memo"
  | "wrong_network"
  | "foreign_address"
  | "invalid_pczt"
  | "pczt_finalised"
  | "insufficient_padding"
  | "insufficient_fee"
  | "invalid_state"
  | "birthday_too_early"
  | "detector_unavailable"
  | "detector_refused"
  | "bad_response"
  | "conflict"
  | "vault_full"
  | "vault_gone"
  | "tampered"
  | "lightwalletd_unavailable"
  | "lightwalletd_refused"
  | "servers_disagree"
  | "different_chain"
  | "stale"
  | "invalid_phrase"
  | "not_synced"
  | "insufficient_funds"
  | "tex_address"
  | "address_expired"
  | "proposal_outdated"
  | "transaction_refused"
  | "sapling_parameters"
  | "proving_failed"
  | "birthday_too_late"
  | "aborted"
  | "disposed"
  | "storage_failed"
  | "storage_in_use"
  | "listener_failed"
  | "internal";

/**
 * A Zcash network.
 */
export type Network = "main" | "test" | "regtest";

/**
 * An `incoming` viewing key shows the account's payments. A `full` one also shows its spends, its balance
 * and whom it paid. Neither can spend.
 */
export type ViewingKeyKind = "incoming" | "full";

/**
 * One of a wallet's two servers.
 */
export type Server = "detector" | "lightwalletd";

/**
 * An HTTP request, but for its body.
 */
export interface RequestHead {
  id: number;
  server: Server;
  method: string;
  /**
   * With its query, to append to the server's base URL.
   */
  path: string;
  contentType: string;
  /**
   * Whether it is a call of the light-wallet protocol, whose response must end with its status.
   */
  isGrpc: boolean;
  /**
   * No valid response is longer.
   */
  maxResponseBytes: number;
  /**
   * How long to wait before the first sending.
   */
  delayMs: number;
  /**
   * Whether a healthy server answers it at once.
   */
  isQuick: boolean;
}

/**
 * What kind of address it is. A `unified` one need not be shielded, and a `tex` one takes only
 * transparent funds, so that this wallet cannot pay it.
 */
export type AddressKind = "unified" | "sapling" | "transparent" | "tex";

/**
 * A payment to ask for.
 */
export interface PaymentInput {
  address: string;
  /**
   * Zatoshis. Without it, the payer chooses.
   */
  amount?: bigint | null;
  /**
   * Text of at most 512 bytes.
   */
  memo?: string | null;
  /**
   * A memo that is not text. Used if there is no `memo`.
   */
  memoBytes?: Uint8Array | null;
  label?: string | null;
  message?: string | null;
  otherParameters?: readonly (readonly [name: string, value: string])[];
}

/**
 * A payment that was asked for. Its texts are a stranger's: show them only as text.
 */
export interface RequestedPayment {
  address: string;
  kind: AddressKind;
  /**
   * The shielded pool that it would be paid in. `null` if the address has no shielded receiver: a
   * payment is then public, and has no memo.
   */
  pool: Pool | null;
  /**
   * Whether the address may be paid only with a clue. Its owner does not scan, and misses any other
   * payment.
   */
  clueOnly: boolean;
  /**
   * What to give a transaction builder: `address`, or the bare Orchard address inside a clue-only
   * one. Everything else takes `address`, and `attachClues` above all.
   */
  receivingAddress: string;
  /**
   * `null` if the address has none that this release knows. It can still be paid.
   */
  clueKey: Uint8Array | null;
  amount: bigint | null;
  /**
   * `null` if there is no memo, or it is not text.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo.
   */
  memoBytes: Uint8Array | null;
  label: string | null;
  message: string | null;
  /**
   * Parameters that ZIP 321 does not define.
   */
  otherParameters: [name: string, value: string][];
}

/**
 * What an address or a URI asks for.
 */
export interface PaymentRequest {
  /**
   * At least one.
   */
  payments: Array<RequestedPayment>;
}

/**
 * Where clues go. `shielded` hides each in a dummy Ironwood action, which default nodes relay.
 * `opReturn` is public, costs more, and needs nodes with a raised `max_datacarrier_bytes`.
 */
export type Carrier = "shielded" | "opReturn";

/**
 * A transaction before any carrier is added. Every count is 0 by default.
 */
export interface TransactionShape {
  /**
   * 150 for each P2PKH input.
   */
  transparentInputBytes?: number;
  /**
   * 34 for each P2PKH output.
   */
  transparentOutputBytes?: number;
  saplingSpends?: number;
  /**
   * With the padding that the builder adds.
   */
  saplingOutputs?: number;
  /**
   * With the padding that the builder adds.
   */
  orchardActions?: number;
  ironwoodSpends?: number;
  /**
   * Change included, and padding not.
   */
  ironwoodOutputs?: number;
}

/**
 * The arguments of `carrierRequirements`.
 */
export interface RequirementsQuestion {
  carrier: Carrier;
  shape: TransactionShape;
  clues: number;
  marginalFee?: bigint;
}

/**
 * What to build so that `attachClues` succeeds, and what it costs.
 */
export interface Requirements {
  /**
   * The size of the OP_RETURN script, or 0.
   */
  scriptBytes: number;
  /**
   * The number of actions to pad the Ironwood bundle to.
   */
  ironwoodActions: number;
  /**
   * The ZIP 317 actions of the whole transaction.
   */
  logicalActions: number;
  /**
   * How many of those the carrier adds.
   */
  extraActions: number;
  /**
   * The whole fee, in zatoshis.
   */
  fee: bigint;
  /**
   * The carrier's part of it.
   */
  extraFee: bigint;
  /**
   * Whether nodes with default settings relay the transaction.
   */
  relayedByDefault: boolean;
}

/**
 * The arguments of `attachClues`, but for the PCZT.
 */
export interface AttachOrder {
  recipients: Array<string>;
  carrier: Carrier;
  decoys: boolean;
  marginalFee?: bigint;
}

/**
 * An output that gets a clue, but for its note's `rseed`, which is secret and so crosses as bytes.
 */
export interface ClueTarget {
  clueKey: Uint8Array | null;
  index: number;
}

/**
 * Where a new wallet starts. Times are in seconds since 1970.
 */
export type Birthday = { height: number } | { time: number } | { now: number };

/**
 * How many confirmations a note needs before it is spent. Its own block is the first.
 */
export interface Confirmations {
  /**
   * For the account's own change. It is also how deep a send's anchor is, which everyone sees.
   */
  change: number;
  /**
   * For payments to the account.
   */
  others: number;
}

/**
 * Where a wallet starts, and whom it believes.
 */
export interface WalletSettings {
  birthday: Birthday;
  confirmations?: Confirmations;
  detector: string;
  lightwalletd?: string;
  trustDetector: boolean;
}

/**
 * How to sync. What is absent takes the core's default.
 */
export interface SyncSettings {
  downloadThreshold?: number;
  batch?: number;
  /**
   * The constant digest's, or none for the linear digest.
   */
  capacity?: number;
  scan?: number;
  recover: boolean;
  unsubscribe: boolean;
  /**
   * The clock, in seconds since 1970.
   */
  now: number;
}

/**
 * The next thing to do in a sync.
 */
export type Step =
  | { type: "send"; request: RequestHead; progress: SyncPlace | null }
  | { type: "run"; progress: SyncPlace | null }
  | { type: "save"; save: SaveHead }
  | { type: "show" }
  | { type: "previewed" }
  | { type: "wait"; progress: SyncPlace | null }
  | { type: "done" };

/**
 * A write to the storage, whose bytes `takeBytes` gives.
 */
export interface SaveHead {
  /**
   * How many of the stored bytes stay before them.
   */
  keep: number;
}

/**
 * What a sync is busy with.
 */
export type Phase =
  "checking" | "downloading" | "detecting" | "fetching" | "uploading" | "scanning";

/**
 * How far one part of a sync has come, in outputs. Within a page of a preview it is an estimate.
 */
export interface ProgressPart {
  done: number;
  /**
   * 0 if this sync has no such part, or does not know yet.
   */
  total: number;
}

/**
 * How far a sync has come.
 */
export interface SyncPlace {
  /**
   * `scanning` reads compact blocks, `detecting` a digest, `fetching` makes a private fetch, and
   * `downloading` takes memos or markers whole.
   */
  phase: Phase;
  /**
   * The last block scanned, or during a preview the last one that it has covered.
   */
  height: number;
  /**
   * The chain's tip, once that is known.
   */
  tipHeight: number | null;
  /**
   * The bytes of the constant digest's key that are still to upload.
   */
  keyBytesLeft: number;
  /**
   * Finding the payments with clues, the spends and tagged change, ahead of the scan.
   */
  preview: ProgressPart;
  /**
   * Trying every output.
   */
  scan: ProgressPart;
  /**
   * Getting memos.
   */
  details: ProgressPart;
}

/**
 * A shielded pool. Payments to Orchard receivers go to Ironwood, and Orchard holds older notes.
 */
export type Pool = "sapling" | "orchard" | "ironwood";

/**
 * A payment to the account. `txid`, `pool` and `index` together identify it.
 */
export interface Payment {
  pool: Pool;
  height: number;
  /**
   * As explorers show it. Asking a server for it undoes the privacy.
   */
  txid: string;
  /**
   * The output's place among its transaction's outputs in that pool.
   */
  index: number;
  /**
   * The note's place in the pool's commitment tree.
   */
  position: number;
  /**
   * Zatoshis.
   */
  amount: bigint;
  /**
   * `null` unless the memo is known, and is text. It is a stranger's: show it only as text.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo. One that is unknown reads as the empty memo.
   */
  memoBytes: Uint8Array;
  /**
   * Whether the memo is known. If not, the payment may well have one: see `Wallet.gaps`.
   */
  hasDetails: boolean;
  /**
   * Whether the scan has seen it. If not, a preview found it: its height and txid are then the
   * detector's word. A clue-only account's previews count as scans.
   */
  isScanned: boolean;
  /**
   * The diversifier index of the address that was paid.
   */
  addressIndex: bigint;
}

/**
 * An unspent note, in the encodings that librustzcash's builder and a PCZT take.
 */
export interface SpendableNote {
  /**
   * Whether it is to the account's internal address. Sapling spends those with the internal keys.
   */
  isChange: boolean;
  /**
   * The raw address: 43 bytes.
   */
  recipient: Uint8Array;
  /**
   * `null` for Sapling.
   */
  rho: Uint8Array | null;
  /**
   * It is rcm if `isBeforeZip212`.
   */
  rseed: Uint8Array;
  isBeforeZip212: boolean;
  /**
   * The Merkle path from `position`: 32 siblings of 32 bytes, from the leaf up.
   */
  path: Uint8Array;
  /**
   * The root that the path leads to.
   */
  anchor: Uint8Array;
  anchorHeight: number;
  pool: Pool;
  height: number;
  /**
   * As explorers show it. Asking a server for it undoes the privacy.
   */
  txid: string;
  /**
   * The output's place among its transaction's outputs in that pool.
   */
  index: number;
  /**
   * The note's place in the pool's commitment tree.
   */
  position: number;
  /**
   * Zatoshis.
   */
  amount: bigint;
  /**
   * `null` unless the memo is known, and is text. It is a stranger's: show it only as text.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo. One that is unknown reads as the empty memo.
   */
  memoBytes: Uint8Array;
  /**
   * Whether the memo is known. If not, the payment may well have one: see `Wallet.gaps`.
   */
  hasDetails: boolean;
  /**
   * Whether the scan has seen it. If not, a preview found it: its height and txid are then the
   * detector's word. A clue-only account's previews count as scans.
   */
  isScanned: boolean;
  /**
   * The diversifier index of the address that was paid.
   */
  addressIndex: bigint;
}

/**
 * The shielded balance in zatoshis, from the preview and the scan. Transparent funds are not counted.
 */
export interface Balance {
  /**
   * The notes that are not known to be spent, but for those in `maybeSpent`. A pending send's notes
   * are out of it, and its change is in.
   */
  total: bigint;
  /**
   * The part of `total` in the Sapling pool.
   */
  sapling: bigint;
  /**
   * The part of `total` in the Orchard pool.
   */
  orchard: bigint;
  /**
   * The part of `total` in the Ironwood pool.
   */
  ironwood: bigint;
  /**
   * The part of `total` that can be sent now: it has its confirmations, and a checked witness.
   */
  spendable: bigint;
  /**
   * The part of `total` that is mined, and has too few confirmations.
   */
  confirming: bigint;
  /**
   * The part of `total` that is the change of sends that are not mined yet.
   */
  pendingChange: bigint;
  /**
   * Payments that wait in the mempool. They are not in `total`, and may never be mined.
   */
  unconfirmed: bigint;
  /**
   * The notes that the scan has found and the preview did not, until the scan has checked them
   * against the later blocks. They are not in `total`.
   */
  maybeSpent: bigint;
  /**
   * How many unspent notes are not spendable yet, those in `maybeSpent` included.
   */
  pendingNotes: number;
  /**
   * Whether every block from the birthday to a fresh tip is scanned. If not, `total` may be too
   * high or too low.
   */
  isFinal: boolean;
}

/**
 * `pending` is in no block yet, or left its block in a reorg. `expired` can no longer be mined: it paid
 * nobody, and its notes can be spent again.
 */
export type TransactionStatus = "mined" | "pending" | "expired";

/**
 * Someone whom the account pays.
 */
export interface Recipient {
  /**
   * As it was given. After a restore it has only the receiver that was paid.
   */
  address: string;
  /**
   * Zatoshis.
   */
  amount: bigint;
  /**
   * `null` if there is no memo, or it is not text.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo.
   */
  memoBytes: Uint8Array | null;
}

/**
 * One transaction, which once it is mined changes the balance by `received + change - spent` zatoshis.
 */
export interface HistoryEntry {
  status: TransactionStatus;
  /**
   * 0 unless it is mined.
   */
  height: number;
  /**
   * In seconds since 1970: its block's time once that is scanned, and until then when this wallet sent
   * it, if it did.
   */
  time: number | null;
  /**
   * 1 in the newest block, and 0 in none.
   */
  confirmations: number;
  /**
   * `null` for a previewed spend whose change was not found. Those of one block then share an entry.
   */
  txid: string | null;
  /**
   * Its payments to the account's addresses.
   */
  received: bigint;
  /**
   * What it gave to the account's internal address.
   */
  change: bigint;
  /**
   * The account's notes that it spent.
   */
  spent: bigint;
  /**
   * `null` unless the account paid it, and it is known.
   */
  fee: bigint | null;
  /**
   * Whom the account paid. After a restore, only the shielded recipients are known.
   */
  recipients: Array<Recipient>;
  /**
   * The last block that can hold it, if this wallet sent it.
   */
  expiryHeight: number | null;
  /**
   * Whether it may have change that is not found yet. For whether it is mined, see `status`.
   */
  isPending: boolean;
}

/**
 * A range with memos that the wallet has not got, or, until it is scanned, with payments that a
 * digest did not bring. See `SyncOptions.recover`.
 */
export interface Gap {
  fromHeight: number;
  toHeight: number;
  /**
   * How many memos, or rows that a digest matched, wait to be fetched. `null` if the range must be
   * detected again.
   */
  pendingRows: number | null;
}

/**
 * `id` counts up from 1 and is stable across restarts. Later releases may add types.
 */
export type WalletEvent =
  | {
      type: "payment";
      id: number;
      /**
       * It is scanned, unless `scan` is 0, and its memo is known. This comes once for each note.
       */
      payment: Payment;
    }
  | {
      type: "note";
      id: number;
      /**
       * It is scanned and in the balance, but its memo is unknown. A `payment` event follows if the
       * memo comes.
       */
      payment: Payment;
    }
  | {
      type: "confirmed";
      id: number;
      /**
       * It has the wallet's `confirmations`. Only a wallet that was opened with that option says so.
       */
      payment: Payment;
    }
  | {
      type: "reorg";
      id: number;
      /**
       * Blocks above this left the chain.
       */
      height: number;
      /**
       * A payment that is mined again is reported again.
       */
      dropped: Array<Payment>;
    }
  | {
      type: "overflow";
      id: number;
      /**
       * It has more memos or matching rows than one batch, or a constant digest's capacity, holds.
       */
      gap: Gap;
    }
  | {
      type: "damage";
      id: number;
      /**
       * A response for it decrypted to garbage, and nothing was taken from that.
       */
      gap: Gap;
    };

/**
 * All that the app may see.
 */
export interface Snapshot {
  birthday: number | null;
  detectedThrough: number | null;
  scannedThrough: number | null;
  balance: Balance | null;
  history: Array<HistoryEntry>;
  payments: Array<Payment>;
  gaps: Array<Gap>;
  /**
   * Those after the last one that the caller has.
   */
  events: Array<WalletEvent>;
}

/**
 * How to broadcast a transaction.
 */
export interface Broadcast {
  txid: string;
  /**
   * `takeBytes` gives its body.
   */
  request: RequestHead;
}

/**
 * Zatoshis, or all that can be spent.
 */
export type Amount = { exact: bigint } | "max";

/**
 * One payment to make.
 */
export interface Payee {
  address: string;
  amount: Amount;
  memo?: string;
  memoBytes?: Uint8Array;
}

/**
 * A ZIP 321 URI, or the payments one by one.
 */
export type Payees = { text: string } | { list: Array<Payee> };

/**
 * The arguments of `propose`.
 */
export interface ProposeOrder {
  payees: Payees;
  /**
   * Without it no clue is attached.
   */
  carrier?: Carrier;
  decoys: boolean;
  marginalFee?: bigint;
}

/**
 * Something that the transaction shows to everyone. Amounts are zatoshis. Later releases may add kinds.
 */
export type Reveal =
  | {
      kind: "transparentPayment";
      /**
       * It and the amount are public.
       */
      address: string;
      amount: bigint;
    }
  | {
      kind: "poolCrossing";
      from: Pool;
      to: Pool;
      /**
       * What moves between two pools is public.
       */
      amount: bigint;
    }
  | {
      kind: "opReturn";
      /**
       * That the transaction has this many clues is public.
       */
      clues: number;
    }
  | {
      kind: "actionCount";
      /**
       * The transaction has more actions than an ordinary payment.
       */
      actions: number;
    };

/**
 * What a send will cost and show. Amounts are zatoshis.
 */
export interface ProposalTerms {
  /**
   * Random. A wallet pays each id once.
   */
  id: string;
  /**
   * What the recipients get, in all.
   */
  amount: bigint;
  fee: bigint;
  /**
   * `amount + fee`.
   */
  total: bigint;
  recipients: Array<Recipient>;
  /**
   * `null` if the transaction has no clue or decoy.
   */
  carrier: Carrier | null;
  /**
   * How many payments get a clue.
   */
  clues: number;
  /**
   * How many get a decoy.
   */
  decoys: number;
  /**
   * Whether nodes with default settings relay the transaction.
   */
  relayedByDefault: boolean;
  /**
   * Whether it spends or pays in Sapling, so that the wallet must have `saplingParameters`.
   */
  needsSaplingParameters: boolean;
  /**
   * Show these to the user: to send the proposal is to consent to them.
   */
  reveals: Array<Reveal>;
}

/**
 * A file of Sapling's parameters.
 */
export interface ParameterFile {
  name: string;
  bytes: number;
}

/**
 * A PCZT that is the account's and is signed, and the files that its proofs need.
 */
export interface SignedPczt {
  proposalId: string;
  /**
   * Whether the next block could still hold it: it has not expired, and its notes are free.
   */
  isCurrent: boolean;
  spendParameters: ParameterFile | null;
  outputParameters: ParameterFile | null;
}

/**
 * The names to look up.
 */
export interface LookUpOrder {
  network: Network;
  names: Array<string>;
  batch?: number;
}

/**
 * What a look-up waits for.
 */
export interface LookUpStep {
  request: RequestHead;
}

/**
 * Each name's address, or `null` for one that is not listed.
 */
export type Addresses = Array<string | null>;

/**
 * Whose vault it is, where it is, and the sizes of a new one.
 */
export interface VaultSettings {
  network: Network;
  account: number;
  detector: string;
  originalUrl?: string;
  capacity?: number;
  maxValueBytes?: number;
}

/**
 * What a vault can do.
 */
export type VaultOperation = "get" | "put" | "delete" | "list" | "erase";

/**
 * What an operation is busy with.
 */
export type VaultPhase = "opening" | "creating" | "evicting" | "accessing";

/**
 * How far an operation has come.
 */
export interface VaultProgress {
  /**
   * An eviction comes once in 249 operations, and takes the detector many seconds.
   */
  phase: VaultPhase;
  /**
   * The phase's steps that are done, and all of them.
   */
  done: number;
  total: number;
}

/**
 * What an operation waits for.
 */
export interface VaultStep {
  request: RequestHead;
  progress: VaultProgress;
}
