/** A running module, which answers requests: in a worker, or on the app's thread where there is none. */

import type { Module } from "../../../sdk-bridge/ts/core.js";
import { load, type Code, type Glue } from "../load.js";
import type { Reply, Request } from "./messages.js";

type Callable = Record<string, (...args: unknown[]) => unknown>;

function isRustObject(value: unknown): value is Callable {
  return typeof (Object(value) as { free?: unknown }).free === "function";
}

function methodsOf(object: object): string[] {
  const names = Object.getOwnPropertyNames(Object.getPrototypeOf(object));
  return names.filter((name) => name !== "constructor" && !name.startsWith("_"));
}

export class Instance {
  private readonly objects = new Map<number, Callable>();
  private lastHandle = 0;

  private constructor(private readonly module: Module) {}

  static async load(glue: Glue, code: Code): Promise<Instance> {
    return new Instance(await load(glue, code));
  }

  call({ handle, name, args }: Extract<Request, { type: "call" }>): Reply {
    try {
      const target =
        handle === undefined ? (this.module as unknown as Callable) : this.objects.get(handle);
      if (!target?.[name]) throw new Error(`${name} was called on an object that has been freed`);
      if (handle !== undefined && name === "free") this.objects.delete(handle);
      const value = target[name](...args);
      if (!isRustObject(value)) return { type: "value", value };
      this.objects.set(++this.lastHandle, value);
      return { type: "object", handle: this.lastHandle, methods: methodsOf(value) };
    } catch (thrown) {
      const failure = this.module.failure(thrown);
      return failure ? { type: "failure", ...failure } : { type: "fault", message: String(thrown) };
    }
  }
}
