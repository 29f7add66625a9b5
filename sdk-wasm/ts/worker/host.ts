/** Runs a module in a worker, or on this thread if none can start, and gives its calls as promises. */

import { isBytes } from "../../../sdk-bridge/ts/check.js";
import type { Module } from "../../../sdk-bridge/ts/core.js";
import { OmrError, type ErrorCode } from "../../../sdk-bridge/ts/errors.js";
import type { Code, Glue } from "../load.js";
import { nextTask } from "../next-task.js";
import { Instance } from "./instance.js";
import { Link } from "./link.js";
import type { Reply, Request, Role } from "./messages.js";
import { waysToStart } from "./spawn.js";

interface RustObject {
  free(): void;
}

/** A module's functions or a Rust object's methods, as they are from another thread. */
type Remote<T> = {
  [K in keyof T]: K extends "free"
    ? T[K]
    : T[K] extends (...args: infer A) => infer R
      ? (...args: A) => Promise<R extends RustObject ? Remote<R> : R>
      : never;
};

type Place = Link | Instance;
type Call = Extract<Request, { type: "call" }>;

async function callIn(place: Place, call: Omit<Call, "type">, isAwaited = true): Promise<unknown> {
  const request: Call = { type: "call", ...call };
  return unwrap(
    place,
    place instanceof Link ? await place.request(request, isAwaited) : place.call(request),
  );
}

function unwrap(place: Place, reply: Reply): unknown {
  switch (reply.type) {
    case "value":
      // A worker's array is of the outermost realm, which under Jest is not the app's.
      return isBytes(reply.value) ? new Uint8Array(reply.value.buffer) : reply.value;
    case "object":
      return remoteObject(place, reply.handle, reply.methods);
    case "failure":
      throw new OmrError(reply.code as ErrorCode, reply.message);
    case "fault":
      throw new OmrError("internal", `the zcash-omr core failed: ${reply.message}`);
  }
}

/** Frees, and so wipes, what an app has dropped without closing it. */
let dropped: FinalizationRegistry<() => void> | undefined;

/** Apart from `remoteObject`, so that the closure does not keep that one's token alive. */
function freeing(place: Place, handle: number): () => void {
  return () => void callIn(place, { handle, name: "free", args: [] }, false).catch(() => undefined);
}

function remoteObject(place: Place, handle: number, methods: string[]): RustObject {
  // Every method holds the token, so it lasts as long as any of them can be called.
  const token = { handle, free: freeing(place, handle) };
  if (typeof FinalizationRegistry === "function") {
    dropped ??= new FinalizationRegistry((free) => {
      free();
    });
    dropped.register(token, token.free, token);
  }
  const method =
    (name: string) =>
    (...args: unknown[]) =>
      callIn(place, { handle: token.handle, name, args });
  return {
    ...Object.fromEntries(methods.map((name) => [name, method(name)])),
    free() {
      dropped?.unregister(token);
      token.free();
    },
  };
}

export class Host<G extends Glue> {
  private starting: Promise<Place> | undefined;
  private place: Place | undefined;
  /** Calls that are under way. */
  private readonly calls = new Set<{ stopped?: OmrError }>();

  constructor(
    private readonly role: Role,
    private readonly glue: G,
    private readonly importCode: () => Promise<{ default: Code }>,
  ) {}

  get isOnThisThread(): boolean {
    return this.place instanceof Instance;
  }

  /** The module's functions. They throw `OmrError`s, which leaves `failure` nothing to find. */
  functions(): Remote<G> & Module {
    const entries = Object.keys(this.glue).map((name) => [
      name,
      (...args: unknown[]) => this.call(name, args),
    ]);
    return { ...(Object.fromEntries(entries) as Remote<G>), failure: () => undefined };
  }

  /** For work that can be left out: it is done only in a worker, and does not keep Node alive. */
  async callInBackground(name: string): Promise<void> {
    const place = await this.open();
    if (place instanceof Link) await callIn(place, { handle: undefined, name, args: [] }, false);
  }

  /** Ends the worker, and fails every call of a function with `error`. A later one starts another. */
  stop(error: OmrError): void {
    for (const call of this.calls) call.stopped = error;
    if (this.place instanceof Link) this.place.stop(error);
  }

  private async call(name: string, args: unknown[]): Promise<unknown> {
    const call: { stopped?: OmrError } = {};
    this.calls.add(call);
    try {
      const place = await this.open();
      // So that the app can show that a proof has begun, before it holds this thread.
      if (place instanceof Instance && this.role === "prover") await nextTask();
      if (call.stopped) throw call.stopped;
      return await callIn(place, { handle: undefined, name, args });
    } finally {
      this.calls.delete(call);
    }
  }

  private open(): Promise<Place> {
    if (this.place instanceof Link && this.place.ended) this.starting = this.place = undefined;
    return (this.starting ??= this.start().then(
      (place) => (this.place = place),
      (error: unknown) => {
        this.starting = undefined;
        throw error;
      },
    ));
  }

  private async start(): Promise<Place> {
    const [link, { default: code }] = await Promise.all([this.startWorker(), this.importCode()]);
    if (!link) return Instance.load(this.glue, code);
    try {
      unwrap(link, await link.request({ type: "load", role: this.role, code }, true));
    } catch (error) {
      link.stop(error as OmrError);
      throw error;
    }
    return link;
  }

  private async startWorker(): Promise<Link | undefined> {
    const { starters, isChosen } = await waysToStart();
    for (const start of starters) {
      try {
        const link = new Link(this.role, start());
        await link.started;
        return link;
      } catch (error) {
        if (isChosen) throw error;
      }
    }
    return undefined;
  }
}
