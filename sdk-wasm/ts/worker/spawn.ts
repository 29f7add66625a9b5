/** Starting a worker, in whichever way the platform has. */

import * as check from "../../../sdk-bridge/ts/check.js";
import { OmrError } from "../../../sdk-bridge/ts/errors.js";
import { forbidden, imported, WORKER_ADVICE } from "../platform-errors.js";
import type { FromWorker, Request } from "./messages.js";
import { nodeThreads } from "./node-threads.js";

/**
 * A Web Worker, or a `Worker` of `node:worker_threads`.
 *
 * @category Workers
 */
export interface WorkerLike {
  /** Sends the worker a message, and hands over these buffers. */
  postMessage(message: unknown, transfer: ArrayBuffer[]): void;
  /** Ends the worker. */
  terminate(): unknown;
}

type NodeWorker = import("node:worker_threads").Worker;

export interface Thread {
  post(request: Request, transfer: ArrayBuffer[]): void;
  /** Whether Node should stay alive for it. */
  hold(isAwaited: boolean): void;
  end(): void;
}

export interface ThreadListener {
  onMessage(message: FromWorker): void;
  onCrash(reason: string): void;
}

/** The ways to start a worker, best first. */
export interface Ways {
  starters: (() => WorkerLike)[];
  /** The app chose it, so a failure is an error and no reason to work on the app's thread. */
  isChosen: boolean;
}

let configured: false | (() => WorkerLike) | undefined;

/**
 * Changes how workers start. By default, syncing and proving run in workers that the package starts
 * by itself, and on the app's own thread where none can start. Call this before any other function.
 * Only `zcash-omr` has it.
 *
 * @param start `false` for no workers. Or a function that starts one on the file
 * `zcash-omr/worker.js`, for a page whose Content Security Policy refuses `blob:` workers. Serve
 * that file from the installed version of the package.
 *
 * @example
 * ```ts
 * configureWorkers(() => new Worker("/omr-worker.js"));
 * ```
 *
 * @category Workers
 */
export function configureWorkers(start: false | (() => WorkerLike)): void {
  configured = start === false ? start : checked(check.callback("start", start));
}

function checked(start: () => WorkerLike): () => WorkerLike {
  return () => {
    const worker = start();
    const { postMessage, terminate } = Object(worker) as Record<keyof WorkerLike, unknown>;
    if (typeof postMessage !== "function" || typeof terminate !== "function")
      throw check.invalid("what the start of configureWorkers gives", "a Worker");
    return worker;
  };
}

/** The script is text, so that it is the same under every bundler, and none has a file to find. */
export async function waysToStart(): Promise<Ways> {
  if (configured === false || !HAS_WORKERS) return { starters: [], isChosen: false };
  if (configured) return { starters: [namingFailure(configured)], isChosen: true };
  const source = (await imported(import("#worker-source"))).default;
  const starters = [];
  const threads = nodeThreads();
  // The app's flags and preloaded scripts are for its own code.
  if (threads)
    starters.push(() => new threads.Worker(source, { eval: true, execArgv: [], env: {} }));
  if (typeof Worker === "function") starters.push(() => new Worker(blobUrl(source)));
  return { starters, isChosen: false };
}

function namingFailure(start: () => WorkerLike): () => WorkerLike {
  return () => {
    try {
      return start();
    } catch (cause) {
      if (cause instanceof OmrError) throw cause;
      throw forbidden(`the worker of configureWorkers did not start. ${WORKER_ADVICE}`, cause);
    }
  };
}

let url: string | undefined;

/** One for all workers, and never revoked: some browsers read it only after the constructor returns. */
function blobUrl(source: string): string {
  return (url ??= URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
}

export function attach(worker: WorkerLike, listener: ThreadListener): Thread {
  const node = "on" in worker ? (worker as NodeWorker) : undefined;
  if (node) {
    node.on("message", (message: FromWorker) => {
      listener.onMessage(message);
    });
    node.on("error", (error) => {
      listener.onCrash(String(error));
    });
    node.on("exit", (code) => {
      listener.onCrash(`it exited with code ${String(code)}`);
    });
  } else {
    const web = worker as Worker;
    web.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      listener.onMessage(data);
    };
    web.onerror = (event) => {
      // Or the page would also get it as an uncaught error.
      event.preventDefault();
      listener.onCrash(event.message || `its script could not be loaded. ${WORKER_ADVICE}`);
    };
  }
  return {
    post(request, transfer) {
      worker.postMessage(request, transfer);
    },
    hold(isAwaited) {
      if (isAwaited) node?.ref();
      else node?.unref();
    },
    end() {
      worker.terminate();
    },
  };
}
