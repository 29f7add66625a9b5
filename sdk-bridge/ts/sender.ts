/**
 * A wallet's sends. Each takes these steps, and one send at a time:
 *
 * 1. If the proposal has a transaction already, broadcast that again. So a second tap never pays twice.
 * 2. Catch up with the chain.
 * 3. Build, sign and prove. Up to here nothing is left behind.
 * 4. Save the transaction, which locks its notes.
 * 5. Broadcast it. If that is cut off, later syncs do.
 */

import { broadcast, type SendResult } from "./broadcast.js";
import * as check from "./check.js";
import type { Call, SendCore } from "./core.js";
import { OmrError } from "./errors.js";
import { abortable, report } from "./exchange.js";
import { decode, encode } from "./json.js";
import { withSeed } from "./keys.js";
import { encodingOf, newProposal, proposeOrder } from "./proposals.js";
import type { PayRequest, Proposal, ProposeOptions } from "./proposals.js";
import { Prover } from "./prover.js";
import type { LoadParameters } from "./sapling.js";
import { ABORT_FIELDS, SEND_FIELDS, SEND_PCZT_FIELDS } from "./send-options.js";
import type {
  AbortOptions,
  ProgressOptions,
  SendOptions,
  SendPcztOptions,
  SendStep,
} from "./send-options.js";
import type { Syncs } from "./syncs.js";
import { aborted, unixTime, unlessAborted } from "./timing.js";
import type { Transports } from "./transport.js";
import { Turns } from "./turns.js";
import type { Network, SignedPczt } from "./types.js";
import type { WalletState } from "./wallet-state.js";

export interface SenderContext {
  state: WalletState;
  syncs: Syncs;
  /** Not the syncs' own, which drop their connections when they end. */
  transports: Transports;
  callSend: Call<SendCore>;
  loadParameters: LoadParameters | undefined;
  network: Network;
  account: number;
}

/** One send that has its turn. */
interface Send {
  signal: AbortSignal;
  /** Tells the app. It fails if the send is aborted, or the app's callback throws. */
  enter: (step: SendStep) => void;
}

/** How many exported PCZTs a wallet remembers. */
const KEPT_EXPORTS = 16;

export class Sender {
  private readonly turns = new Turns();
  private readonly operations = new Map<AbortController, Promise<unknown>>();
  private readonly prover: Prover;
  /** By txid, oldest first. */
  private readonly exports = new Map<string, Uint8Array>();

  constructor(private readonly context: SenderContext) {
    this.prover = new Prover(context.callSend, context.loadParameters);
  }

  propose(request: PayRequest, options: ProposeOptions): Promise<Proposal> {
    const order = encode(proposeOrder(request, options));
    return this.operate(options.signal, async (signal) => {
      // The module loads while the wallet syncs.
      this.context.callSend(() => undefined).catch(() => undefined);
      const encoding = await wiping(this.context.syncs.freshFunds(signal), (funds) =>
        this.call(signal, (core) => core.propose(funds, order, unixTime())),
      );
      const terms = decode(await this.call(signal, (core) => core.proposalTerms(encoding)));
      this.prover.prepare();
      return newProposal(terms, encoding);
    });
  }

  send(proposal: Proposal, options: SendOptions): Promise<SendResult> {
    const encoding = encodingOf(proposal);
    const { seed, account = this.context.account } = check.fields("options", options, SEND_FIELDS);
    check.integer("account", account);
    const { syncs, network } = this.context;
    return withSeed(seed, (copy) =>
      this.inTurn(options, async (send) => {
        const { signal, enter } = send;
        const earlier = await this.sendAgain(proposal.id, send);
        if (earlier) return earlier;
        if (proposal.needsSaplingParameters) this.prover.requireSapling();
        enter("syncing");
        return wiping(syncs.freshFunds(signal), async (funds) => {
          enter("building");
          const signed = await wiping(
            this.call(signal, (core) => core.createPczt(encoding, funds, unixTime())),
            (pczt) => this.call(signal, (core) => core.signPczt(pczt, copy, network, account)),
          );
          copy.fill(0);
          return wiping(signed, (pczt) => this.finish(pczt, funds, send));
        });
      }),
    );
  }

  exportPczt(proposal: Proposal, options: AbortOptions): Promise<Uint8Array> {
    const encoding = encodingOf(proposal);
    check.fields("options", options, ABORT_FIELDS);
    return this.operate(options.signal, async (signal) => {
      const pczt = await wiping(this.context.syncs.freshFunds(signal), (funds) =>
        this.call(signal, (core) => core.createPczt(encoding, funds, unixTime())),
      );
      this.exports.set(await this.call(signal, (core) => core.pcztTxid(pczt)), pczt.slice());
      this.forgetExports(KEPT_EXPORTS);
      return pczt;
    });
  }

  sendPczt(signed: Uint8Array, options: SendPcztOptions): Promise<SendResult> {
    check.fields("options", options, SEND_PCZT_FIELDS);
    const given = check.optional("exported", options.exported, check.bytes);
    // Copied now, since the send may wait its turn.
    const copy = Uint8Array.from(check.bytes("pczt", signed));
    const exported = given && Uint8Array.from(given);
    const { syncs } = this.context;
    const run = async (send: Send): Promise<SendResult> => {
      const { signal, enter } = send;
      const rest =
        exported ?? this.exports.get(await this.call(signal, (core) => core.pcztTxid(copy)));
      const whole = rest ? this.call(signal, (core) => core.combinePczts(rest, copy)) : copy;
      return wiping(whole, async (pczt) => {
        const known = await syncs.funds();
        const needs =
          known && (await wiping(known, (funds) => this.checkSigned(pczt, funds, signal)));
        const earlier = needs && (await this.sendAgain(needs.proposalId, send));
        if (earlier) return earlier;
        enter("syncing");
        return wiping(syncs.freshFunds(signal), (funds) => this.finish(pczt, funds, send));
      });
    };
    return this.inTurn(options, run).finally(() => {
      copy.fill(0);
      exported?.fill(0);
    });
  }

  /** Aborts all that is under way, and waits until none of it needs the wallet. */
  async close(): Promise<void> {
    for (const controller of this.operations.keys()) controller.abort();
    await Promise.all(this.operations.values());
    this.forgetExports(0);
  }

  /** Proves, saves and broadcasts a signed PCZT. */
  private async finish(pczt: Uint8Array, funds: Uint8Array, send: Send): Promise<SendResult> {
    const { signal, enter } = send;
    const needs = await this.checkSigned(pczt, funds, signal);
    // The sync may have brought back a transaction that had expired, as in a reorg.
    const earlier = await this.sendAgain(needs.proposalId, send);
    if (earlier) return earlier;
    if (!needs.isCurrent) {
      const message = "the PCZT has expired, or its notes are spent: export the proposal again";
      throw new OmrError("proposal_outdated", message);
    }
    enter("proving");
    const outgoing = await this.prover.prove(pczt, needs, funds, signal);
    enter("saving");
    await this.context.state.addOutgoing(outgoing);
    this.context.syncs.afterSend();
    return this.broadcast(outgoing, true, send);
  }

  private async sendAgain(proposalId: string, send: Send): Promise<SendResult | undefined> {
    const { call, native } = this.context.state;
    const outgoing = await call(() => native.sentFor(proposalId));
    return outgoing && this.broadcast(outgoing, false, send);
  }

  private async broadcast(outgoing: Uint8Array, isNew: boolean, send: Send): Promise<SendResult> {
    const { state, transports, syncs } = this.context;
    try {
      send.enter("broadcasting");
    } catch {
      // The payment is under way, and an error would invite the user to make it again.
    }
    try {
      return await broadcast({ state, transports, signal: send.signal }, outgoing, isNew);
    } catch (error) {
      syncs.afterSend();
      throw error;
    }
  }

  /** Runs `work` under a signal that `close` also aborts. */
  private operate<T>(
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return abortable(signal, (controller) => {
      const result = work(controller.signal);
      const forget = (): boolean => this.operations.delete(controller);
      this.operations.set(controller, result.then(forget, forget));
      return result;
    });
  }

  private inTurn(
    options: ProgressOptions,
    work: (send: Send) => Promise<SendResult>,
  ): Promise<SendResult> {
    const onProgress = check.optional("onProgress", options.onProgress, check.callback);
    return this.operate(options.signal, async (signal) => {
      const enter = (step: SendStep): void => {
        if (!signal.aborted) report("onProgress", onProgress, { step });
        if (signal.aborted) throw aborted(signal);
      };
      const ahead = this.turns.settled();
      const result = this.turns.take(() =>
        signal.aborted ? Promise.reject(aborted(signal)) : work({ signal, enter }),
      );
      // An abort need not wait for the sends ahead, but only a send itself knows whether it is too late.
      await unlessAborted(signal, () => ahead);
      return result;
    });
  }

  private call<T>(signal: AbortSignal, work: (core: SendCore) => T | Promise<T>): Promise<T> {
    return unlessAborted(signal, () => this.context.callSend(work));
  }

  private async checkSigned(
    pczt: Uint8Array,
    funds: Uint8Array,
    signal: AbortSignal,
  ): Promise<SignedPczt> {
    return decode(await this.call(signal, (core) => core.checkSigned(pczt, funds)));
  }

  private forgetExports(keep: number): void {
    for (const [txid, pczt] of this.exports) {
      if (this.exports.size <= keep) return;
      pczt.fill(0);
      this.exports.delete(txid);
    }
  }
}

/** Funds and PCZTs hold viewing keys. */
async function wiping<T>(
  secret: Uint8Array | Promise<Uint8Array>,
  use: (bytes: Uint8Array) => Promise<T>,
): Promise<T> {
  const bytes = await secret;
  try {
    return await use(bytes);
  } finally {
    bytes.fill(0);
  }
}
