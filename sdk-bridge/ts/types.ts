// Generated from the Rust types in ../src, by:
// UPDATE_TYPES=1 cargo test --workspace --lib typescript && npx prettier --write sdk-bridge/ts/types.ts

/**
 * The stable names of errors. {@link OmrError.code} explains each. Later releases may add more.
 *
 * @category Errors
 */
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
 * A Zcash network: mainnet, the public testnet, or a private chain for tests.
 *
 * @category Keys
 */
export type Network = "main" | "test" | "regtest";

/**
 * How much a viewing key shows. An `"incoming"` one shows only the payments to the account. A
 * `"full"` one also shows its spends, its balance and whom it paid, and is enough to prepare a
 * payment for a hardware signer. Neither can spend.
 *
 * @category Keys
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
 * What kind of address it is. A `"unified"` one need not be shielded: see
 * {@link RequestedPayment.pool}. A `"tex"` one takes only transparent funds, so this wallet cannot
 * pay it.
 *
 * @category Addresses and requests
 */
export type AddressKind = "unified" | "sapling" | "transparent" | "tex";

/**
 * A payment to ask for with {@link paymentUri}.
 *
 * @category Addresses and requests
 */
export interface PaymentInput {
  /**
   * The address to be paid.
   */
  address: string;
  /**
   * The amount in zatoshis. Without it, the payer chooses.
   */
  amount?: bigint | null;
  /**
   * Text of at most 512 bytes, which the payer sends with the payment.
   */
  memo?: string | null;
  /**
   * A memo that is not text. It is used if there is no `memo`.
   */
  memoBytes?: Uint8Array | null;
  /**
   * A name for the address, which the payer's wallet may show.
   */
  label?: string | null;
  /**
   * A description of the payment, which the payer's wallet may show.
   */
  message?: string | null;
  /**
   * Parameters to add to the URI that ZIP 321 does not define.
   */
  otherParameters?: readonly (readonly [name: string, value: string])[];
}

/**
 * One payment that an address or a URI asks for. A stranger wrote its memo, label and message, so
 * show them only as text, and never as HTML.
 *
 * @category Addresses and requests
 */
export interface RequestedPayment {
  /**
   * The address to pay, with its clue key if it has one.
   */
  address: string;
  /**
   * What kind of address it is.
   */
  kind: AddressKind;
  /**
   * The shielded pool that it would be paid in. It is `null` if the address has no shielded
   * receiver, as even a Unified Address may not. A payment is then public, and has no memo.
   */
  pool: Pool | null;
  /**
   * Whether the address may be paid only with a clue. Its owner does not scan, and misses any
   * other payment.
   */
  clueOnly: boolean;
  /**
   * The address to give your own transaction builder, and to put in a PCZT's `user_address`. It
   * equals `address`, unless that is clue-only. Then it is the bare Orchard address inside.
   *
   * Use it for nothing else. Above all, give {@link attachClues} the whole `address`: the bare
   * one has no clue key, so the payment would get no clue and its recipient would miss it.
   */
  receivingAddress: string;
  /**
   * The public key that clues for this address are made with. It is `null` if the address has
   * none that this release knows, and the address can still be paid.
   */
  clueKey: Uint8Array | null;
  /**
   * The amount in zatoshis, or `null` if the payer is to choose it.
   */
  amount: bigint | null;
  /**
   * The memo to send, or `null` if there is none or it is not text.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo, or `null` if there is none.
   */
  memoBytes: Uint8Array | null;
  /**
   * A name for the address, to show to the payer.
   */
  label: string | null;
  /**
   * A description of the payment, to show to the payer.
   */
  message: string | null;
  /**
   * The URI's parameters that ZIP 321 does not define.
   */
  otherParameters: [name: string, value: string][];
}

/**
 * What an address or a URI asks for, as {@link parsePayment} reads it.
 *
 * @category Addresses and requests
 */
export interface PaymentRequest {
  /**
   * The payments, of which there is at least one.
   */
  payments: Array<RequestedPayment>;
}

/**
 * Where a transaction holds its clues.
 *
 * - `"shielded"` hides each clue in a dummy Ironwood action. Nodes relay that by default.
 * - `"opReturn"` puts them in a transparent output. That is public, costs more, and is relayed
 *   only by nodes with a raised `max_datacarrier_bytes`.
 *
 * @category Sending
 */
export type Carrier = "shielded" | "opReturn";

/**
 * The size of a transaction before any clue is added. Every count is 0 by default.
 *
 * @category Your own builder
 */
export interface TransactionShape {
  /**
   * The size of the transparent inputs. Count 150 for each P2PKH input.
   */
  transparentInputBytes?: number;
  /**
   * The size of the transparent outputs. Count 34 for each P2PKH output.
   */
  transparentOutputBytes?: number;
  /**
   * How many Sapling notes it spends.
   */
  saplingSpends?: number;
  /**
   * How many Sapling outputs it has, with the padding that the builder adds.
   */
  saplingOutputs?: number;
  /**
   * How many Orchard actions it has, with the padding that the builder adds.
   */
  orchardActions?: number;
  /**
   * How many Ironwood notes it spends.
   */
  ironwoodSpends?: number;
  /**
   * How many Ironwood outputs it has. Count the change, but no padding.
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
 * What to build so that {@link attachClues} succeeds, and what it costs.
 *
 * @category Your own builder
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
   * How many actions ZIP 317, the fee rule, counts in the whole transaction.
   */
  logicalActions: number;
  /**
   * How many of those actions the clues add.
   */
  extraActions: number;
  /**
   * The whole fee, in zatoshis.
   */
  fee: bigint;
  /**
   * The part of the fee that is due to the clues.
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
 *
 * @category Wallet
 */
export interface Confirmations {
  /**
   * The number for the account's own change. It also sets how old a block each send refers to as
   * its anchor. Everyone sees that, so an unusual number makes the wallet's transactions stand
   * out.
   */
  change: number;
  /**
   * The number for payments to the account.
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
 *
 * - `"checking"`: asking the servers for their view of the chain.
 * - `"downloading"`: downloading all of a range's memos, or the markers that show its spends.
 * - `"detecting"`: getting a digest, the detector's encrypted answer to which payments are ours.
 * - `"fetching"`: fetching items without showing the detector which.
 * - `"uploading"`: uploading the constant digest's key.
 * - `"scanning"`: reading compact blocks.
 *
 * @category Syncing
 */
export type Phase =
  "checking" | "downloading" | "detecting" | "fetching" | "uploading" | "scanning";

/**
 * How far one part of a sync has come, counted in the chain's shielded outputs.
 *
 * @category Syncing
 */
export interface ProgressPart {
  /**
   * How many outputs are done. Within a page of a preview it is an estimate.
   */
  done: number;
  /**
   * How many there are in all. It is 0 if this sync has no such part, or does not know yet.
   */
  total: number;
}

/**
 * How far a sync has come.
 */
export interface SyncPlace {
  /**
   * What the sync is busy with.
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
   * The preview, which finds payments with clues, spends and tagged change ahead of the scan.
   */
  preview: ProgressPart;
  /**
   * The scan, which tries to decrypt every output.
   */
  scan: ProgressPart;
  /**
   * The fetching of memos.
   */
  details: ProgressPart;
}

/**
 * One of Zcash's shielded pools. Ironwood is the newest, and payments to an address's Orchard
 * receiver go there. Orchard holds only older notes.
 *
 * @category Balance and history
 */
export type Pool = "sapling" | "orchard" | "ironwood";

/**
 * A payment to the account, which is one shielded note. Its `txid`, `pool` and `index` together
 * identify it.
 *
 * @category Balance and history
 */
export interface Payment {
  /**
   * The pool that the note is in.
   */
  pool: Pool;
  /**
   * The height of its block.
   */
  height: number;
  /**
   * Its transaction's id, as explorers show it. Looking that up on a server tells the server
   * that the transaction is yours.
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
   * The amount in zatoshis.
   */
  amount: bigint;
  /**
   * The memo, or `null` unless it is known and is text. A stranger wrote it, so show it only as
   * text, and never as HTML.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo. One that is unknown reads as the empty memo.
   */
  memoBytes: Uint8Array;
  /**
   * Whether the memo is known. If not, the payment may well have one: see {@link Wallet.gaps}.
   */
  hasDetails: boolean;
  /**
   * Whether the scan has seen it. If not, a preview found it: the note is real, but only the
   * detector vouches for its height and txid, and its `payment` event comes when it is scanned.
   * A clue-only account's previews count as scans.
   */
  isScanned: boolean;
  /**
   * The index of the address that was paid, as {@link Keys.address} takes it.
   */
  addressIndex: bigint;
}

/**
 * An unspent note, in the encodings that librustzcash's builder and a PCZT take. It has all the
 * fields of a {@link Payment} too.
 *
 * @category Your own builder
 */
export interface SpendableNote {
  /**
   * Whether it was paid to the account's internal address. Sapling spends such a note with the
   * internal keys.
   */
  isChange: boolean;
  /**
   * The raw address that was paid, in 43 bytes.
   */
  recipient: Uint8Array;
  /**
   * The note's rho, or `null` in Sapling.
   */
  rho: Uint8Array | null;
  /**
   * The note's rseed, or its rcm if `isBeforeZip212`.
   */
  rseed: Uint8Array;
  /**
   * Whether it is a Sapling note in the format from before ZIP 212.
   */
  isBeforeZip212: boolean;
  /**
   * The Merkle path from `position`: 32 siblings of 32 bytes, from the leaf up.
   */
  path: Uint8Array;
  /**
   * The root that the path leads to, as transactions encode it.
   */
  anchor: Uint8Array;
  /**
   * The height of the block whose tree has that root.
   */
  anchorHeight: number;
  /**
   * The pool that the note is in.
   */
  pool: Pool;
  /**
   * The height of its block.
   */
  height: number;
  /**
   * Its transaction's id, as explorers show it. Looking that up on a server tells the server
   * that the transaction is yours.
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
   * The amount in zatoshis.
   */
  amount: bigint;
  /**
   * The memo, or `null` unless it is known and is text. A stranger wrote it, so show it only as
   * text, and never as HTML.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo. One that is unknown reads as the empty memo.
   */
  memoBytes: Uint8Array;
  /**
   * Whether the memo is known. If not, the payment may well have one: see {@link Wallet.gaps}.
   */
  hasDetails: boolean;
  /**
   * Whether the scan has seen it. If not, a preview found it: the note is real, but only the
   * detector vouches for its height and txid, and its `payment` event comes when it is scanned.
   * A clue-only account's previews count as scans.
   */
  isScanned: boolean;
  /**
   * The index of the address that was paid, as {@link Keys.address} takes it.
   */
  addressIndex: bigint;
}

/**
 * The shielded balance, in zatoshis. It includes what a preview has found ahead of the scan.
 * Transparent funds are not counted.
 *
 * @category Balance and history
 */
export interface Balance {
  /**
   * The account's funds, as they will be once its pending sends are mined. These are the notes
   * that are not known to be spent, except those in `maybeSpent`.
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
   * The part of `total` that can be sent now. Its notes have their confirmations, and the wallet
   * has checked that they are in the chain's tree.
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
   * Payments that wait in the mempool, on one server's word. They are not in `total`, raise no
   * event, and may never be mined, so give nothing for them.
   */
  unconfirmed: bigint;
  /**
   * Notes that an unfinished scan has found and the preview did not, such as payments without
   * clues. A later block may spend them, so they join `total` only once the scan has checked.
   */
  maybeSpent: bigint;
  /**
   * How many unspent notes wait for the scan before they can be spent, those in `maybeSpent`
   * included. Notes that only wait for confirmations are not counted.
   */
  pendingNotes: number;
  /**
   * Whether every block from the birthday to a fresh tip is scanned, in every pool that the keys
   * have. If not, `total` may be too high or too low. A clue-only account's preview counts as a
   * scan, unless it left a gap. A sync that reaches no server, or only another chain, leaves
   * this as it was.
   */
  isFinal: boolean;
}

/**
 * Where a transaction stands.
 *
 * - `"mined"`: it is in a block.
 * - `"pending"`: it is in no block yet, or left its block in a reorg.
 * - `"expired"`: it can no longer be mined. It paid nobody, and its notes can be spent again.
 *
 * @category Balance and history
 */
export type TransactionStatus = "mined" | "pending" | "expired";

/**
 * Someone whom the account pays.
 *
 * @category Balance and history
 */
export interface Recipient {
  /**
   * The address as it was given. After a restore it has only the receiver that was paid.
   */
  address: string;
  /**
   * The amount in zatoshis.
   */
  amount: bigint;
  /**
   * The memo, or `null` if there is none or it is not text.
   */
  memo: string | null;
  /**
   * All 512 bytes of the memo.
   */
  memoBytes: Uint8Array | null;
}

/**
 * One transaction that paid the account or spent its notes. Once it is mined, it has changed the
 * balance by `received + change - spent` zatoshis.
 *
 * @category Balance and history
 */
export interface HistoryEntry {
  /**
   * Whether it is mined, pending or expired.
   */
  status: TransactionStatus;
  /**
   * The height of its block, or 0 unless it is mined.
   */
  height: number;
  /**
   * Its block's time, in seconds since 1970. Until that block is scanned, it is the time at
   * which this wallet sent it, or `null` if this wallet did not.
   */
  time: number | null;
  /**
   * How many confirmations it has: 1 in the newest block, and 0 while it is in none.
   */
  confirmations: number;
  /**
   * Its id, as explorers show it. It is `null` for a spend that only a preview has seen, if its
   * change was not found. Such spends in one block share an entry.
   */
  txid: string | null;
  /**
   * What it paid to the account's addresses.
   */
  received: bigint;
  /**
   * What it returned to the account as change, at the internal address.
   */
  change: bigint;
  /**
   * The value of the account's notes that it spent.
   */
  spent: bigint;
  /**
   * The fee, or `null` unless the account paid it and it is known. After a restore it is known
   * if the recipients that were recovered explain the rest of what was spent.
   */
  fee: bigint | null;
  /**
   * Whom the account paid. A restore recovers only the shielded recipients.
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
 * A range of blocks in which the wallet lacks something. That is either memos or, until the range
 * is scanned, payments that a preview did not bring. {@link SyncOptions.recover} fills it.
 *
 * @category Syncing
 */
export interface Gap {
  /**
   * The range's first block.
   */
  fromHeight: number;
  /**
   * The range's last block.
   */
  toHeight: number;
  /**
   * How many memos, or possible payments that a preview matched, wait to be fetched. It is
   * `null` if the range must be searched again.
   */
  pendingRows: number | null;
}

/**
 * Something that a sync has found, as {@link Wallet.subscribe} reports it. Later releases may add
 * types, so ignore those that you do not know.
 *
 * - `"payment"`: a payment has arrived, and its memo is known. It can come again after a crash, a
 *   reorg or a restore, so credit it once for its `txid`, `pool` and `index`.
 * - `"note"`: a payment is in the balance, but its memo is unknown. A `payment` event follows if
 *   the memo comes.
 * - `"confirmed"`: a payment has its confirmations. This comes only if the wallet was opened with
 *   {@link WalletOptions.confirmations}.
 * - `"reorg"`: blocks have left the chain, and perhaps payments with them.
 * - `"overflow"`: a range held more for the account than one private request brings.
 * - `"damage"`: the detector's answer for a range was unusable.
 *
 * Change and spends raise no event. To keep a screen current, use {@link WatchOptions.onUpdate}.
 *
 * @category Syncing
 */
export type WalletEvent =
  | {
      type: "payment";
      /**
       * The event's number, which counts up from 1 and is stable across restarts. It starts again
       * from 1 if the saved state is lost, so it does not identify a payment.
       */
      id: number;
      /**
       * The payment, with its memo. It has been scanned, or only previewed if the keys are
       * clue-only or {@link SyncOptions.scan} is 0.
       */
      payment: Payment;
    }
  | {
      type: "note";
      /**
       * The event's number.
       */
      id: number;
      /**
       * The payment. It has been scanned, and its `hasDetails` is false.
       */
      payment: Payment;
    }
  | {
      type: "confirmed";
      /**
       * The event's number.
       */
      id: number;
      /**
       * The payment that now has its confirmations.
       */
      payment: Payment;
    }
  | {
      type: "reorg";
      /**
       * The event's number.
       */
      id: number;
      /**
       * The blocks above this height left the chain.
       */
      height: number;
      /**
       * The payments that were in them. One that is mined again is reported again. One that had
       * raised no event yet can leave {@link Wallet.payments} without any.
       */
      dropped: Array<Payment>;
    }
  | {
      type: "overflow";
      /**
       * The event's number.
       */
      id: number;
      /**
       * The range, which is now in {@link Wallet.gaps}. It has more memos, matches or tagged
       * change than a batch or a constant digest's capacity holds. Or the account is clue-only,
       * and the range has a spend with no tagged change.
       */
      gap: Gap;
    }
  | {
      type: "damage";
      /**
       * The event's number.
       */
      id: number;
      /**
       * The range, which is now in {@link Wallet.gaps}. An answer for it decrypted to garbage,
       * or gave a false path to a note, and nothing was taken from that answer.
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
 * Something that a transaction shows to everyone, beyond what every shielded one does. Later
 * releases may add kinds, so warn of those that you do not know.
 *
 * - `"transparentPayment"`: the address and the amount of a payment to a transparent address.
 * - `"poolCrossing"`: an amount that moves from one shielded pool to another.
 * - `"opReturn"`: that the transaction has clues, and how many.
 * - `"actionCount"`: that it has more actions than a plain payment has.
 *
 * @category Sending
 */
export type Reveal =
  | {
      kind: "transparentPayment";
      /**
       * The address that is paid.
       */
      address: string;
      /**
       * What it is paid, in zatoshis.
       */
      amount: bigint;
    }
  | {
      kind: "poolCrossing";
      /**
       * The pool that the funds leave.
       */
      from: Pool;
      /**
       * The pool that they enter.
       */
      to: Pool;
      /**
       * What moves between them, in zatoshis.
       */
      amount: bigint;
    }
  | {
      kind: "opReturn";
      /**
       * How many clues the transaction has.
       */
      clues: number;
    }
  | {
      kind: "actionCount";
      /**
       * How many actions the transaction has.
       */
      actions: number;
    };

/**
 * The fields of a {@link Proposal}: what a send will cost and show. Amounts are in zatoshis.
 *
 * @category Sending
 */
export interface ProposalTerms {
  /**
   * A random id. A wallet pays each id once.
   */
  id: string;
  /**
   * What the recipients get, in all.
   */
  amount: bigint;
  /**
   * The fee, with what the clues add to it.
   */
  fee: bigint;
  /**
   * What leaves the account, which is `amount + fee`.
   */
  total: bigint;
  /**
   * Who is paid, and how much.
   */
  recipients: Array<Recipient>;
  /**
   * Where the clues go, or `null` if the transaction has no clue or decoy.
   */
  carrier: Carrier | null;
  /**
   * How many payments get a clue.
   */
  clues: number;
  /**
   * How many payments get a decoy.
   */
  decoys: number;
  /**
   * Whether nodes with default settings relay the transaction.
   */
  relayedByDefault: boolean;
  /**
   * Whether it spends or pays in Sapling, so that sending it needs
   * {@link WalletOptions.saplingParameters}.
   */
  needsSaplingParameters: boolean;
  /**
   * What the transaction will show to everyone. Show these to the user first, since to send the
   * proposal is to consent to them.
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
 * What a vault's operation is busy with.
 *
 * - `"opening"`: reading what has changed since the last operation, or everything at first.
 * - `"creating"`: making the vault.
 * - `"evicting"`: reshuffling the vault. That comes once in 249 operations, and takes the detector
 *   many seconds.
 * - `"accessing"`: the get, put, delete or erasure itself.
 */
export type VaultPhase = "opening" | "creating" | "evicting" | "accessing";

/**
 * How far an operation has come.
 */
export interface VaultProgress {
  /**
   * What the operation is busy with.
   */
  phase: VaultPhase;
  /**
   * How many of the phase's steps are done.
   */
  done: number;
  /**
   * How many steps the phase has.
   */
  total: number;
}

/**
 * What an operation waits for.
 */
export interface VaultStep {
  request: RequestHead;
  progress: VaultProgress;
}
