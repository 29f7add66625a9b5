/** One sync: polls the core, and does what each step asks. */

import type { Outgoing } from "./channel.js";
import { report } from "./exchange.js";
import { encode } from "./json.js";
import { aborted, sleep, unixTime } from "./timing.js";
import type { Transports } from "./transport.js";
import type { RequestHead, SyncPlace } from "./types.js";
import type { SyncOptions, SyncPlan, Traffic } from "./wallet-options.js";
import type { PolledStep, WalletState } from "./wallet-state.js";

export type SyncCallbacks = Pick<SyncOptions, "onProgress" | "onUpdate" | "onPreview">;

export interface SyncContext extends SyncCallbacks {
  state: WalletState;
  transports: Transports;
  signal: AbortSignal;
  /** The sync adds to it. */
  traffic: Traffic;
  /** Starts giving new events to the listeners. Nothing waits for them here. */
  deliver: () => void;
  /** Called whenever the wallet has got all that it can spend at the tip, while the sync goes on. */
  onCaughtUp: () => void;
}

/** Stands for the failure of a sync that is to start again. */
const RESTART = new Error("the sync starts again");
/** What the core is told of a request that got no answer. */
const GATEWAY_TIMEOUT = 504;
/** How often progress is reported while only jobs run. Each report may cost the app a render. */
const PROGRESS_MS = 100;

export class Sync {
  hasCaughtUp = false;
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

  constructor(
    private readonly context: SyncContext,
    private readonly plan: SyncPlan,
  ) {}

  /** Whether `run` ended early because of `restart`. */
  get mustRestart(): boolean {
    return this.failure?.error === RESTART;
  }

  /** Ends it, so that another can preview the newest blocks. A recovery is never repeated, and refuses. */
  restart(): boolean {
    if (this.plan.recover) return false;
    this.fail(RESTART);
    return true;
  }

  /** Even if it fails, what was scanned is saved and shown, unless it is the storage that fails. */
  async run(): Promise<void> {
    const { state, signal, transports } = this.context;
    const abort = (): void => {
      this.fail(aborted(signal));
    };
    if (signal.aborted) throw aborted(signal);
    signal.addEventListener("abort", abort);
    state.onWriteFailure = (error) => {
      this.fail(error);
    };
    try {
      await state.call(() => state.native.startSync(encode({ ...this.plan, now: unixTime() })));
      await this.drive();
    } catch (error) {
      this.fail(error);
    }
    signal.removeEventListener("abort", abort);
    state.onWriteFailure = undefined;
    const failure = this.mustRestart ? undefined : this.failure;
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
    const { state } = this.context;
    const { native, call } = state;
    let cancelled = false;
    for (;;) {
      await call((core) => core.nextTask?.());
      this.woken = false;
      if (this.failure && !cancelled) {
        cancelled = true;
        await call(() => native.cancelSync());
      }
      const step = await state.poll();
      if (step.type === "done") break;
      await this.take(step);
    }
    this.reportProgress();
  }

  private async take(step: Exclude<PolledStep, { type: "done" }>): Promise<void> {
    const { state } = this.context;
    switch (step.type) {
      case "send":
        this.send(step.request, step.body, step.progress);
        return;
      case "run":
        this.announce(this.isProgressDue() ? step.progress : null);
        await state.call((core) => core.nextTask?.());
        return state.call(() => state.native.runJobs());
      case "save":
        return;
      case "show":
        this.unannounced = true;
        return state.show();
      case "previewed":
        this.unannounced = this.isPreviewUnannounced = true;
        await state.show();
        this.catchUp();
        return;
      case "wait":
        this.announce(step.progress);
        if (!this.woken) await new Promise<void>((resolve) => (this.onWake = resolve));
    }
  }

  private catchUp(): void {
    if (this.failure) return;
    this.hasCaughtUp = true;
    this.context.onCaughtUp();
  }

  /** A sync that resumes a scan makes no preview if an earlier one has reached the same tip. */
  private noticeOldPreview({ phase, tipHeight, height }: SyncPlace): void {
    const isBehind = phase === "scanning" && tipHeight !== null && height < tipHeight;
    if (this.hasCaughtUp || !isBehind) return;
    if (this.context.state.shown.detectedThrough === tipHeight) this.catchUp();
  }

  /** The end of a preview is never thinned out, or its bar would be part full when `onPreview` is called. */
  private isProgressDue(): boolean {
    return this.isPreviewUnannounced || Math.abs(Date.now() - this.reportedAt) >= PROGRESS_MS;
  }

  /** Only once the requests that were ready have gone, since the app's callbacks share this thread. */
  private announce(place: SyncPlace | null): void {
    if (place) this.noticeOldPreview(place);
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
      this.tell("onProgress", this.context.onProgress, { ...place, ...this.context.traffic });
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
    const { state, transports, traffic } = this.context;
    const transport = transports[request.server];
    const receive = (status: number, body: Uint8Array): Promise<void> =>
      state.call(async (core) => {
        await core.nextTask?.();
        await state.native.receive(request.id, status, body);
      });
    await sleep(request.delayMs, signal);
    try {
      await transport.exchange(request, signal, (status, body) => {
        traffic.bytesSent += request.body.length;
        traffic.bytesReceived += body.length;
        return receive(status, body);
      });
    } catch (error) {
      if (!request.isQuick || !transport.isUnavailable(error)) throw error;
      // The core takes this for a request that it can do without, such as the mempool's.
      await receive(GATEWAY_TIMEOUT, new Uint8Array()).catch(() => Promise.reject(error));
    }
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
