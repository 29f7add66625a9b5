/** A wallet's core with its storage, and what the app sees of it. */

import type { Outgoing } from "./channel.js";
import type { Awaitable, Call, NativeWallet } from "./core.js";
import { EventLog } from "./events.js";
import { decode, type Json } from "./json.js";
import type { OpenStorage } from "./storage.js";
import { unixTime } from "./timing.js";
import { Turns } from "./turns.js";
import type { SaveHead, Snapshot, Step } from "./types.js";
import { refuseFutureDate, type WalletOptions } from "./wallet-options.js";

/** A step that is left for the driver, with the body of its request. */
export type PolledStep =
  Exclude<Step, { type: "send" }> | (Extract<Step, { type: "send" }> & { body: Uint8Array });

/**
 * A sync and a send can both be under way. So the methods take turns: saves reach the storage in the
 * order that the core gave them, and nobody takes another's bytes.
 */
export class WalletState {
  readonly log = new EventLog();
  /** For the sync under way, which the core cancels when any write fails. */
  onWriteFailure: ((error: unknown) => void) | undefined;
  private readonly turns = new Turns();
  /** Whether the last write failed, so that the core knows more than the storage. */
  private unsaved = false;

  private constructor(
    readonly native: NativeWallet,
    readonly call: Call,
    private readonly storage: OpenStorage,
    public shown: Snapshot,
  ) {
    this.log.extend(shown.events);
  }

  /** On a failure it frees `native`. */
  static async of(
    native: NativeWallet,
    call: Call,
    storage: OpenStorage,
    birthday: WalletOptions["birthday"],
  ): Promise<WalletState> {
    try {
      const shown = decode(await call(() => native.snapshot(0)));
      const state = new WalletState(native, call, storage, shown);
      if (shown.birthday === null) {
        refuseFutureDate(birthday);
        // Or the next start would have a later "now", and miss what was paid in between.
        await state.saveChanges();
      }
      return state;
    } catch (error) {
      native.free();
      throw error;
    }
  }

  /** The sync's next step. A save is written by then, or `onWriteFailure` has been called. */
  poll(): Promise<PolledStep> {
    return this.turns.take(async () => {
      const step = decode(await this.call(() => this.native.poll()));
      if (step.type === "send") return { ...step, body: await this.takeBytes() };
      if (step.type === "save") await this.write(step.save).catch(() => undefined);
      return step;
    });
  }

  /** Writes what has changed outside a sync, if anything has. */
  saveChanges(): Promise<void> {
    return this.turns.take(async () => {
      const save = await this.call(() => this.native.saveChanges());
      if (save !== undefined) await this.write(decode(save));
    });
  }

  show(): Promise<void> {
    return this.turns.take(() => this.refresh());
  }

  /**
   * Saves and shows a transaction. If that fails it is withdrawn in the same turn, so that no sync
   * broadcasts it.
   */
  addOutgoing(outgoing: Uint8Array): Promise<void> {
    return this.turns.take(async () => {
      const save = await this.call(() => this.native.addOutgoing(outgoing, unixTime()));
      try {
        await this.write(decode(save));
      } catch (error) {
        // A write that fails may have been made, so the withdrawal is written over it.
        await this.commit(() => this.native.withdraw(outgoing)).catch(() => undefined);
        throw error;
      }
      await this.refresh();
    });
  }

  withdraw(outgoing: Uint8Array): Promise<void> {
    return this.turns.take(() => this.commit(() => this.native.withdraw(outgoing)));
  }

  /** A transaction's id, and the request that broadcasts it. */
  broadcastOf(outgoing: Uint8Array): Promise<{ txid: string; request: Outgoing }> {
    return this.turns.take(async () => {
      const { txid, request } = decode(await this.call(() => this.native.broadcast(outgoing)));
      return { txid, request: { ...request, body: await this.takeBytes() } };
    });
  }

  /** Saves, and then releases the storage and wipes the core whatever happens. */
  async close(handledEvent: number): Promise<void> {
    try {
      await this.call(() => this.native.acknowledge(handledEvent));
      await this.saveChanges();
    } finally {
      await this.storage.close().finally(() => {
        this.native.free();
      });
    }
  }

  private takeBytes(): Promise<Uint8Array> {
    return this.call(() => this.native.takeBytes());
  }

  private async commit(change: () => Awaitable<Json<SaveHead>>): Promise<void> {
    await this.write(decode(await this.call(change)));
    await this.refresh();
  }

  /** Writes the save that the core has just given. */
  private async write({ keep }: SaveHead): Promise<void> {
    try {
      await this.storage.write(keep, await this.takeBytes());
      this.unsaved = false;
    } catch (error) {
      this.unsaved = true;
      this.onWriteFailure?.(error);
      await this.call(() => this.native.saveFailed());
      throw error;
    }
  }

  /** Nothing shows before it is saved, so that an event's id survives a crash. */
  private async refresh(): Promise<void> {
    if (this.unsaved) return;
    this.shown = decode(await this.call(() => this.native.snapshot(this.log.lastId)));
    this.log.extend(this.shown.events);
  }
}
