/** A wallet's core with its storage, and what the app sees of it. */

import type { Call, NativeWallet } from "./core.js";
import { EventLog } from "./events.js";
import { decode } from "./json.js";
import type { OpenStorage } from "./storage.js";
import type { SaveHead, Snapshot } from "./types.js";

/** Its methods are for one task at a time. */
export class WalletState {
  readonly log = new EventLog();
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
  static async of(native: NativeWallet, call: Call, storage: OpenStorage): Promise<WalletState> {
    try {
      return new WalletState(native, call, storage, decode(await call(() => native.snapshot(0))));
    } catch (error) {
      native.free();
      throw error;
    }
  }

  /** Writes the save that the core has just given. */
  async write({ keep }: SaveHead): Promise<void> {
    const { native, call } = this;
    try {
      await this.storage.write(keep, await call(() => native.takeBytes()));
      this.unsaved = false;
    } catch (error) {
      this.unsaved = true;
      await call(() => native.saveFailed());
      throw error;
    }
  }

  /** Writes what has changed outside a sync, if anything has. */
  async saveChanges(): Promise<void> {
    const save = await this.call(() => this.native.saveChanges());
    if (save !== undefined) await this.write(decode(save));
  }

  /** Nothing shows before it is saved, so that an event's id survives a crash. */
  async show(): Promise<void> {
    if (this.unsaved) return;
    this.shown = decode(await this.call(() => this.native.snapshot(this.log.lastId)));
    this.log.extend(this.shown.events);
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
}
