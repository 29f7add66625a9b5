/** The wallet that an app holds. */

import type { SendResult } from "./broadcast.js";
import type { Listener } from "./events.js";
import type { PayRequest, Proposal, ProposeOptions } from "./proposals.js";
import type { AbortOptions, SendOptions, SendPcztOptions } from "./send-options.js";
import type { SyncResult } from "./syncs.js";
import type { Balance, Gap, HistoryEntry, Payment, SpendableNote } from "./types.js";
import type { SyncOptions } from "./wallet-options.js";
import type { WatchOptions } from "./watch.js";

/**
 * One account's funds, as {@link openWallet} gives it. It finds the account's payments and spends
 * without its servers learning which they are, and it sends.
 *
 * Its fields show what it knows so far, and reading them makes no request. In a long sync they
 * change, and listeners are called, several times before the end.
 *
 * @category Wallet
 */
export interface Wallet {
  /**
   * The height of the first block that the wallet looks at, which is worth keeping beside the
   * phrase. If it was opened with `"now"` or a `Date`, this is `null` until the first sync.
   */
  readonly birthday: number | null;
  /** Every payment found so far, oldest first. Spent ones stay listed, and change is left out. */
  readonly payments: readonly Payment[];
  /** The height up to which every payment **with a clue** is found, but for any `gaps`. */
  readonly detectedThrough: number | null;
  /** The height up to which every payment and spend is found, with a clue or without. */
  readonly scannedThrough: number | null;
  /** The shielded balance, or `null` if the keys are from an incoming viewing key. */
  readonly balance: Balance | null;
  /** The transactions that paid the account or spent its notes, oldest first. Those in no block come last. */
  readonly history: readonly HistoryEntry[];
  /** The ranges of blocks in which a memo or a payment may be missing. */
  readonly gaps: readonly Gap[];
  /**
   * Whether a sync is running or waiting its turn. It turns false after the last request and save,
   * even if listeners are still at work.
   */
  readonly isSyncing: boolean;
  /**
   * Gives the notes that {@link Balance.spendable} counts, for an app that builds its own
   * transactions. It does not wait for a sync under way. A note stays listed until a sync sees it
   * spent, in the mempool or in a block.
   */
  spendableNotes(): Promise<SpendableNote[]>;
  /**
   * Catches up with the chain. It scans every block since the last sync, so it finds spends, and
   * payments with a clue or without. It reads the mempool last.
   *
   * If over 32,768 outputs are unscanned, or {@link SyncOptions.scan} will not reach the tip, it
   * starts with a **preview**. That asks the detector for the payments with clues, the spends and
   * the tagged change, and checks that each note is in the chain. The wallet can then send long
   * before its scan ends.
   *
   * Calls that overlap run one after another. A sync that fails, is aborted or is killed keeps what
   * it had saved, and the next one goes on from there.
   *
   * @example
   * ```ts
   * await wallet.sync({
   *   onPreview: () => offerToSend(wallet.balance?.spendable),
   *   onProgress: ({ preview, scan }) => showBars(preview, scan),
   * });
   * ```
   */
  sync(options?: SyncOptions): Promise<SyncResult>;
  /**
   * Syncs at once, and then on a fixed clock, skipping a tick while a sync is under way. It goes on
   * after a failure, which only {@link WatchOptions.onError} hears of.
   *
   * Prefer it to a loop of your own. If each sync starts a fixed time after the last one ended, a
   * slow listener shows the servers when there was an event.
   *
   * @returns A function that stops the watch and aborts its sync, as {@link Wallet.close} also
   * does.
   *
   * @example
   * ```ts
   * const stop = wallet.watch({ onUpdate: render, onSync: clearError, onError: showError });
   * ```
   */
  watch(options?: WatchOptions): () => void;
  /**
   * Says what a payment would cost and show, so that the user can agree to it. It locks no note,
   * and starts making the proving key while the user reads.
   *
   * It pays every kind of address but TEX, from all three shielded pools, and each recipient that
   * has a clue key gets a clue. It syncs first, unless the wallet did in the last 15 seconds.
   * Beside a long scan it needs only a preview from the last 2 minutes.
   *
   * @throws `insufficient_funds`, `tex_address` or `address_expired` for a payment that cannot be
   * made.
   */
  propose(request: PayRequest, options?: ProposeOptions): Promise<Proposal>;
  /**
   * Builds, signs, proves, saves and broadcasts a proposal. `SendStep` describes each step.
   *
   * **If it rejects, nothing was paid.** Once the transaction is saved, a lost reply or an abort
   * gives no error, but a result whose {@link SendResult.isBroadcast} is false.
   *
   * **A proposal is paid once.** Sending it again gives the same `txid`, unless that transaction
   * has expired, so a second tap is harmless. A proposal does not outlive a restart: show any
   * pending entry in {@link Wallet.history} before you offer a new one.
   *
   * Sends run one after another. A second need not wait for a block if another note covers it, but
   * change can be spent only once it has its confirmations.
   *
   * @example
   * ```ts
   * const proposal = await wallet.propose({ address, amount: 25_000_000n, memo: "Lunch" });
   * if (await userAgrees(proposal.amount, proposal.fee, proposal.reveals)) {
   *   const { txid } = await wallet.send(proposal, { seed });
   * }
   * ```
   *
   * @throws `proposal_outdated` if the wallet's notes have changed so that the fee, the amount or
   * what is revealed would be worse. Propose again.
   * @throws `transaction_refused` if a node refuses the very first broadcast. Only that takes a
   * saved transaction back.
   */
  send(proposal: Proposal, options: SendOptions): Promise<SendResult>;
  /**
   * Gives a proposal as a PCZT, Zcash's format for an unfinished transaction, for a hardware
   * signer. The wallet needs only a full viewing key. The PCZT has its clues, and **shows its
   * reader the account's viewing key**. No note is locked until {@link Wallet.sendPczt}.
   *
   * @example
   * ```ts
   * const pczt = await wallet.exportPczt(proposal);
   * const signed = await device.sign(pczt); // or signPczt(pczt, { seed, network })
   * const { txid } = await wallet.sendPczt(signed);
   * ```
   */
  exportPczt(proposal: Proposal, options?: AbortOptions): Promise<Uint8Array>;
  /**
   * Proves what a signer has made of {@link Wallet.exportPczt}'s result, and goes on as
   * {@link Wallet.send} does.
   *
   * @throws `proposal_outdated` if the PCZT has expired, or its notes were spent meanwhile.
   * @throws `invalid_pczt` if it came back unsigned or changed.
   */
  sendPczt(signed: Uint8Array, options?: SendPcztOptions): Promise<SendResult>;
  /**
   * Forgets the chain from `height` on, so that the next sync scans it again. It waits for any sync
   * under way. Memos are kept, and no event is repeated.
   *
   * Use it to follow a server after `different_chain`, or to look before the birthday. A height
   * below the birthday lowers that, and the wallet still opens with its original `birthday` option.
   */
  rescan(height: number): Promise<void>;
  /**
   * Calls `listener` with each event in order. However late it subscribes, it gets every event
   * since the wallet was opened, and any that was left unhandled before.
   *
   * An event stays in the saved state until every listener has handled it. If the app dies between
   * handling an event and the next save, **the event comes again with the same `id`**, so make
   * handling it twice harmless. With no listener, events are never handled, so they all stay in the
   * saved state until one subscribes.
   *
   * If the saved state is lost, ids start again from 1, and the restored wallet reports its
   * payments anew. So identify a payment by its `txid`, `pool` and `index`, and not by an `id`.
   *
   * @returns A function that unsubscribes.
   *
   * @example
   * ```ts
   * wallet.subscribe(async (event) => {
   *   if (event.type === "payment") await creditOnce(event.payment);
   * });
   * ```
   */
  subscribe(listener: Listener): () => void;
  /**
   * Stops any watch, aborts any sync or send, saves, releases the storage, and wipes the wallet's
   * keys. Its other methods then fail with `disposed`.
   */
  close(): Promise<void>;
}
