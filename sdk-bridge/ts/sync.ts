/** One sync: polls the core, and does what each step asks. */

import type { Outgoing } from "./channel.js";
import { report } from "./exchange.js";
import { decode, encode } from "./json.js";
import { aborted, sleep } from "./timing.js";
import type { Transport } from "./transport.js";
import type { RequestHead, Server, Step, SyncPlace, SyncSettings } from "./types.js";
import type { SyncOptions, Traffic } from "./wallet-options.js";
import type { WalletState } from "./wallet-state.js";

export interface SyncContext extends Pick<SyncOptions, "onProgress" | "onUpdate" | "onPreview"> {
  state: WalletState;
  transports: Record<Server, Transport>;
  signal: AbortSignal;
  /** Starts giving new events to the listeners. Nothing waits for them here. */
  deliver: () => void;
}

/** How often progress is reported while only jobs run. Each report may cost the app a render. */
const PROGRESS_MS = 100;

export class Sync {
  readonly traffic: Traffic = { bytesSent: 0, bytesReceived: 0 };
  /** One for each request under way. A shared signal would have Node warn of too many listeners. */
  private readonly requests = new Map<AbortController, Promise<void>>();
  /** The first thing that went wrong. After it the core only finishes its local work. */
  private failure: { error: unknown } | undefined;
  /** Whether a response or a failure has come since the last poll began. */
  private woken = false;
  private onWake: (() => void) | undefined;
  private unannounced = false;
  private isPreviewUnannounced = false;
  /** The progress that the app has yet to hear of, and when it last heard. */
  private readonly unreported: SyncPlace[] = [];
  private reportedAt = 0;

  constructor(private readonly context: SyncContext) {}

  /** Even if it fails, what was scanned is saved and shown, unless it is the storage that fails. */
  async run(settings: Omit<SyncSettings, "now">): Promise<void> {
    const { state, signal, transports } = this.context;
    const abort = (): void => {
      this.fail(aborted(signal));
    };
    if (signal.aborted) throw aborted(signal);
    signal.addEventListener("abort", abort);
    try {
      const now = Math.max(0, Math.floor(Date.now() / 1000));
      await state.call(() => state.native.startSync(encode({ ...settings, now })));
      await this.drive();
    } catch (error) {
      this.fail(error);
    }
    signal.removeEventListener("abort", abort);
    const { failure } = this;
    this.dropRequests();
    await Promise.all(this.requests.values());
    for (const transport of Object.values(transports)) transport.disconnect();
    try {
      await state.saveChanges();
      await state.show();
      report("onUpdate", this.context.onUpdate);
      if (this.isPreviewUnannounced) report("onPreview", this.context.onPreview);
    } catch (error) {
      if (!failure) throw error;
    }
    if (failure) throw failure.error;
  }

  private async drive(): Promise<void> {
    const { native, call } = this.context.state;
    let cancelled = false;
    for (;;) {
      await call((core) => core.nextTask?.());
      this.woken = false;
      if (this.failure && !cancelled) {
        cancelled = true;
        await call(() => native.cancelSync());
      }
      const step = decode(await call(() => native.poll()));
      if (step.type === "done") break;
      await this.take(step);
    }
    this.reportProgress();
  }

  private async take(step: Exclude<Step, { type: "done" }>): Promise<void> {
    const { state } = this.context;
    switch (step.type) {
      case "send":
        this.send(step.request, await state.call(() => state.native.takeBytes()), step.progress);
        return;
      case "run":
        this.announce(this.isProgressDue() ? step.progress : null);
        await state.call((core) => core.nextTask?.());
        return state.call(() => state.native.runJobs());
      case "save":
        return state.write(step.save).catch((error: unknown) => {
          this.fail(error);
        });
      case "show":
        this.unannounced = true;
        return state.show();
      case "previewed":
        this.unannounced = this.isPreviewUnannounced = true;
        return state.show();
      case "wait":
        this.announce(step.progress);
        if (!this.woken) await new Promise<void>((resolve) => (this.onWake = resolve));
    }
  }

  /** The end of a preview is never thinned out, or its bar would be part full when `onPreview` is called. */
  private isProgressDue(): boolean {
    return this.isPreviewUnannounced || Math.abs(Date.now() - this.reportedAt) >= PROGRESS_MS;
  }

  /** Only once the requests that were ready have gone, since the app's callbacks share this thread. */
  private announce(place: SyncPlace | null): void {
    if (place && !this.failure && this.unreported.length === 0) this.unreported.push(place);
    this.reportProgress();
    if (!this.unannounced) return;
    this.unannounced = false;
    this.context.deliver();
    this.tell("onUpdate", this.context.onUpdate);
    if (this.isPreviewUnannounced) this.tell("onPreview", this.context.onPreview);
    this.isPreviewUnannounced = false;
  }

  private reportProgress(): void {
    for (const place of this.unreported.splice(0)) {
      this.reportedAt = Date.now();
      this.tell("onProgress", this.context.onProgress, { ...place, ...this.traffic });
    }
  }

  /** A callback that throws ends the sync. */
  private tell<A extends unknown[]>(
    name: string,
    callback: ((...args: A) => void) | undefined,
    ...args: A
  ): void {
    try {
      report(name, callback, ...args);
    } catch (error) {
      this.fail(error);
    }
  }

  private send(head: RequestHead, body: Uint8Array, place: SyncPlace | null): void {
    if (this.failure) return;
    if (place) this.unreported.push(place);
    const controller = new AbortController();
    const sent = Promise.resolve()
      .then(() => this.exchange({ ...head, body }, controller.signal))
      .catch((error: unknown) => {
        this.fail(error);
      })
      .then(() => {
        this.requests.delete(controller);
        this.wake();
      });
    this.requests.set(controller, sent);
  }

  private async exchange(request: Outgoing, signal: AbortSignal): Promise<void> {
    const { state, transports } = this.context;
    await sleep(request.delayMs, signal);
    await transports[request.server].exchange(request, signal, (status, body) => {
      this.traffic.bytesSent += request.body.length;
      this.traffic.bytesReceived += body.length;
      return state.call(async (core) => {
        await core.nextTask?.();
        await state.native.receive(request.id, status, body);
      });
    });
  }

  private fail(error: unknown): void {
    this.failure ??= { error };
    this.dropRequests();
    this.wake();
  }

  private dropRequests(): void {
    for (const controller of this.requests.keys()) controller.abort();
  }

  private wake(): void {
    this.woken = true;
    this.onWake?.();
  }
}
