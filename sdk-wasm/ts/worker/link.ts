/** The app's end of one worker, from its start until it crashes or is stopped. */

import { isBytes } from "../../../sdk-bridge/ts/check.js";
import { OmrError } from "../../../sdk-bridge/ts/errors.js";
import { buffersIn, type FromWorker, type Reply, type Request, type Role } from "./messages.js";
import { attach, type Thread, type WorkerLike } from "./spawn.js";

const ADVICE: Record<Role, string> = {
  wallet: "Derive the keys and open the wallet again: what it had saved is kept",
  builder: "Nothing was sent, so try again",
  prover: "Nothing was sent, so try again",
};

interface Waiter {
  resolve(reply: Reply): void;
  reject(error: OmrError): void;
  /** Work that nobody awaits does not keep Node alive. */
  isAwaited: boolean;
}

export class Link {
  /** Why it has ended, once it has. */
  ended: OmrError | undefined;
  /** Settles once the worker's script runs, or cannot. */
  readonly started: Promise<unknown>;
  private hasStarted = false;
  private readonly waiters: Waiter[] = [];
  private readonly thread: Thread;

  constructor(
    private readonly role: Role,
    worker: WorkerLike,
  ) {
    this.thread = attach(worker, {
      onMessage: (message) => {
        this.receive(message);
      },
      onCrash: (reason) => {
        this.crash(reason);
      },
    });
    this.started = this.expectReply(true);
  }

  /** The worker gets copies of any bytes, and wipes them. The caller's stay as they are. */
  request(request: Request, isAwaited: boolean): Promise<Reply> {
    if (this.ended) return Promise.reject(this.ended);
    if (request.type === "load") {
      this.thread.post(request, []);
    } else {
      const args = request.args.map((arg) => (isBytes(arg) ? new Uint8Array(arg) : arg));
      this.thread.post({ ...request, args }, buffersIn(args));
    }
    return this.expectReply(isAwaited);
  }

  stop(error: OmrError): void {
    if (this.ended) return;
    this.ended = error;
    this.thread.end();
    for (const waiter of this.waiters.splice(0)) waiter.reject(error);
  }

  private expectReply(isAwaited: boolean): Promise<Reply> {
    return new Promise((resolve, reject) => {
      this.waiters.push({ resolve, reject, isAwaited });
      this.hold();
    });
  }

  private answer(reply: Reply): void {
    this.waiters.shift()?.resolve(reply);
    this.hold();
  }

  private hold(): void {
    this.thread.hold(this.waiters.some((waiter) => waiter.isAwaited));
  }

  private receive(message: FromWorker): void {
    if (this.ended) return;
    switch (message.type) {
      case "started":
        if (message.build === BUILD_ID) {
          this.hasStarted = true;
          this.answer({ type: "value", value: undefined });
        } else {
          this.crash("its script is from another build. Serve this package's zcash-omr/worker.js");
        }
        break;
      case "reply":
        // A trap runs no destructor, so what the worker held is not wiped, and its locks stay taken.
        if (message.reply.type === "fault" && this.role !== "wallet")
          this.crash(message.reply.message);
        else this.answer(message.reply);
        break;
      case "idle":
        if (this.waiters.length === 0) this.crash("it was idle");
    }
  }

  private crash(reason: string): void {
    const what = this.hasStarted
      ? `stopped: ${reason}. ${ADVICE[this.role]}`
      : `did not start: ${reason}`;
    // Only a worker of the app's choice gets this error to the app before it has started.
    const code = this.hasStarted ? "internal" : "invalid_argument";
    this.stop(new OmrError(code, `the ${this.role}'s worker ${what}`));
  }
}
