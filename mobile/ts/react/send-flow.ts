/** One payment at a time, from its proposal to its receipt. */

import type {
  OmrError,
  Proposal,
  ProposeOptions,
  SendOptions,
  SendResult,
  SendStep,
  Wallet,
} from "../../../sdk-bridge/ts/api.js";
import * as check from "../../../sdk-bridge/ts/check.js";
import { named } from "./named.js";
import type { Spending } from "./use-spending.js";

/**
 * How far a payment has come.
 *
 * - `idle`: there is no proposal. A send that fails with `proposal_outdated` also ends here. Propose
 *   again, so that the user sees the new terms.
 * - `proposing`: the wallet is syncing if it must, and selecting notes.
 * - `ready`: the proposal waits for the user's consent. A send that was cancelled, or failed for
 *   another reason, comes back here and may be confirmed again.
 * - `sending`: the wallet is building, proving, saving or broadcasting the transaction.
 * - `sent`: the transaction is saved, and can no longer be called back.
 */
export type SendStatus = "idle" | "proposing" | "ready" | "sending" | "sent";

/** What a screen shows of one payment. */
export interface SendState {
  /** How far the payment has come. */
  status: SendStatus;
  /** The payment's terms, from `ready` on. Show its `fee` and `reveals` before the user confirms. */
  proposal: Proposal | null;
  /** What the wallet is doing while the status is `sending`, once its first step has begun. */
  step: SendStep | null;
  /**
   * The transaction, once the status is `sent`. If its `isBroadcast` is false, later syncs broadcast it.
   * Draw a receipt from the history's entry with this `txid`, which follows an expiry or a reorg.
   */
  result: SendResult | null;
  /** Why the last proposal or send failed. An error means that nothing was paid. */
  error: OmrError | null;
}

type Payer = Pick<Spending, "propose" | "send">;

const IDLE: SendState = { status: "idle", proposal: null, step: null, result: null, error: null };

/** Its methods are bound, so that a hook can hand them out. */
export class SendFlow {
  private state = IDLE;
  /** Of the latest proposal or send. */
  private run: AbortController | undefined;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly wallet: Payer) {}

  readonly snapshot = (): SendState => this.state;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly propose = async (
    request: Parameters<Wallet["propose"]>[0],
    options?: Omit<ProposeOptions, "signal">,
  ): Promise<void> => {
    if (this.state.status === "sending") return;
    this.run?.abort();
    const { signal } = (this.run = new AbortController());
    this.show({ status: "proposing" });
    let outcome: Partial<SendState>;
    try {
      check.optional("options", options, check.record);
      const proposal = await this.wallet.propose(request, { ...options, signal });
      outcome = { status: "ready", proposal };
    } catch (thrown) {
      outcome = { error: named(thrown) };
    }
    if (!signal.aborted) this.show(outcome);
  };

  readonly confirm = async (options: Omit<SendOptions, "signal" | "onProgress">): Promise<void> => {
    const { status, proposal } = this.state;
    if (status !== "ready" || !proposal) return;
    const { signal } = (this.run = new AbortController());
    this.show({ status: "sending", proposal });
    try {
      const result = await this.wallet.send(proposal, {
        ...check.record("options", options),
        signal,
        onProgress: ({ step }) => {
          this.show({ status: "sending", proposal, step });
        },
      });
      this.show({ status: "sent", proposal, result });
    } catch (thrown) {
      const error = named(thrown);
      if (error.code === "proposal_outdated") this.show({ error });
      else if (error.code === "aborted" && signal.aborted) this.show({ status: "ready", proposal });
      else this.show({ status: "ready", proposal, error });
    }
  };

  /** Only the wallet knows whether it is too late to stop a send, so its answer is awaited. */
  readonly cancel = (): void => {
    this.run?.abort();
    if (this.state.status !== "sending") this.show({});
  };

  private show(state: Partial<SendState>): void {
    this.state = { ...IDLE, ...state };
    for (const listener of this.listeners) listener();
  }
}
