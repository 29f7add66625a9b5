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

/** `ready` has a proposal that waits for the user's consent. */
export type SendStatus = "idle" | "proposing" | "ready" | "sending" | "sent";

export interface SendState {
  status: SendStatus;
  /** From `ready` on. Show its fee and its `reveals` before confirming. */
  proposal: Proposal | null;
  /** Of the send under way. */
  step: SendStep | null;
  /** Once `sent`. The wallet's history says, under this `txid`, what becomes of it. */
  result: SendResult | null;
  /** Why the last proposal or send failed. Nothing was paid. */
  error: OmrError | null;
}

export type Payer = Pick<Spending, "propose" | "send">;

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
