/** The API of the `vault` entry point. The package's build resolves its core. */

import { loadVaultCore } from "#vault-core";

import * as check from "./check.js";
import { caller, type Awaitable } from "./core.js";
import { OmrError } from "./errors.js";
import { abortable, exchangeAll, report } from "./exchange.js";
import { encode } from "./json.js";
import { withSeed, type AccountOptions } from "./keys.js";
import { aborted } from "./timing.js";
import {
  baseUrl,
  detectorTransport,
  TRANSPORT_FIELDS,
  type TransportOptions,
} from "./transport.js";
import type { VaultOperation, VaultPhase, VaultProgress } from "./types.js";

export { OmrError, type ErrorCode } from "./errors.js";
export type { VaultPhase, VaultProgress };

/**
 * The options of {@link openVault}. The first `put` fixes a vault's sizes. `clueOnly` is accepted,
 * so that you can pass an account's options as they are, and has no effect.
 */
export interface VaultOptions extends AccountOptions, TransportOptions {
  /**
   * The most names in a new vault. It is rounded up to 249 times a power of two, and is at most
   * 15,936.
   *
   * @defaultValue 996
   */
  capacity?: number;
  /**
   * The longest value in a new vault, up to 65,536 bytes. Every access costs as much as one of this
   * size.
   *
   * @defaultValue 7,000
   */
  maxValueBytes?: number;
  /**
   * The URL that the detector had when the vault was made, if it has moved since. The detector is shown
   * that URL's key, so name only one that you know to have been its own.
   */
  originalUrl?: string;
}

/** What {@link Vault.status} gives. */
export interface VaultStatus {
  /** Whether the detector has a vault for the account. */
  exists: boolean;
  /** After how long without an operation the detector deletes a vault, if it does. */
  expirySeconds?: number;
}

/** The options of each of a vault's operations. */
export interface OperationOptions {
  /** Called as the operation goes through its steps. */
  onProgress?: (progress: VaultProgress) => void;
  /** Aborts the operation, which then rejects with `aborted`. */
  signal?: AbortSignal;
}

/**
 * Named values that a detector keeps. It cannot read them or their names, nor tell a get, a put and
 * a delete apart.
 *
 * A name has 1 to 128 bytes of UTF-8. Operations run one after another. A write that fails may
 * still have been made.
 */
export interface Vault {
  /** Gives the value of a name, or `undefined` if it has none. */
  get(name: string, options?: OperationOptions): Promise<Uint8Array | undefined>;
  /** Sets the value of a name. The first put makes the vault. */
  put(name: string, value: Uint8Array, options?: OperationOptions): Promise<void>;
  /** Removes a name, and gives whether it had a value. */
  delete(name: string, options?: OperationOptions): Promise<boolean>;
  /** Gives the names, in order. */
  list(options?: OperationOptions): Promise<string[]>;
  /** Says whether the vault exists, and when it would expire. To the detector, this is a `list`. */
  status(options?: OperationOptions): Promise<VaultStatus>;
  /** Erases the whole vault, and gives whether there was one. The next put makes another. */
  erase(options?: OperationOptions): Promise<boolean>;
  /** Aborts what is under way, and wipes the keys. */
  close(): Promise<void>;
}

const call = caller(loadVaultCore);
const NOTHING = new Uint8Array(0);
const FIELDS: check.Fields<VaultOptions> = {
  ...TRANSPORT_FIELDS,
  token: true,
  network: true,
  account: true,
  clueOnly: true,
  capacity: true,
  maxValueBytes: true,
  originalUrl: true,
};
const OPERATION_FIELDS: check.Fields<OperationOptions> = { onProgress: true, signal: true };

/** The URL as `fetch` reads it, so that the keys are bound to the place that the requests go to. */
function checkUrl(name: string, url: string): string {
  const base = baseUrl(name, url);
  try {
    const { origin, pathname } = new URL(base);
    return origin + pathname;
  } catch {
    throw check.invalid(name, "an http or https URL with no query");
  }
}

/** Half a surrogate pair has no UTF-8, so two such names could become one. */
function checkName(name: string): string {
  if (/\p{Surrogate}/u.test(check.text("name", name)))
    throw check.invalid("name", "well-formed text");
  return name;
}

/**
 * Opens the vault of one account. The seed is not kept, and nothing is sent until the first
 * operation.
 *
 * @example
 * ```ts
 * const vault = await openVault(seed, { network: "test", detector });
 * await vault.put("contacts", bytes);
 * const value = await vault.get("contacts");
 * await vault.close();
 * ```
 */
export async function openVault(seed: Uint8Array, options: VaultOptions): Promise<Vault> {
  const {
    network,
    account = 0,
    capacity,
    maxValueBytes,
  } = check.fields("options", options, FIELDS);
  const settings = encode({
    network: check.text("network", network),
    account: check.integer("account", account),
    detector: checkUrl("detector", options.detector),
    originalUrl: check.optional("originalUrl", options.originalUrl, checkUrl),
    capacity: check.optional("capacity", capacity, check.integer),
    maxValueBytes: check.optional("maxValueBytes", maxValueBytes, check.integer),
  });
  const transport = detectorTransport(options);
  const native = await withSeed(seed, (copy) => call((core) => core.openVault(copy, settings)));
  const operations = new Set<AbortController>();
  let queue: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;

  async function run<T>(
    [operation, name, value]: [VaultOperation, string, Uint8Array],
    result: () => Awaitable<T>,
    operationOptions: OperationOptions = {},
  ): Promise<T> {
    const { onProgress, signal } = check.fields("options", operationOptions, OPERATION_FIELDS);
    check.optional("onProgress", onProgress, check.callback);
    if (closing) throw new OmrError("disposed", "the vault has been closed");
    return abortable(signal, (controller) => {
      const own = controller.signal;
      operations.add(controller);
      const turn = queue.then(async () => {
        if (own.aborted) throw aborted(own);
        await call(() => native.start(encode(operation), name, value));
        await exchangeAll(call, native, transport, own, ({ progress }) => {
          report("onProgress", onProgress, progress);
        });
        return call(result);
      });
      queue = turn.catch(() => undefined).then(() => operations.delete(controller));
      // An abort need not wait for the operations ahead.
      return new Promise<T>((resolve, reject) => {
        own.addEventListener("abort", () => {
          reject(aborted(own));
        });
        turn.then(resolve, reject);
      });
    });
  }

  async function status(): Promise<VaultStatus> {
    const [exists, expirySeconds] = [await native.exists(), await native.expirySeconds()];
    return expirySeconds === undefined ? { exists } : { exists, expirySeconds };
  }

  const vault: Vault = {
    get: async (name, how) => run(["get", checkName(name), NOTHING], () => native.value(), how),
    async put(name, value, how) {
      // Copied now, since the operation may wait its turn.
      const copy = Uint8Array.from(check.bytes("value", value));
      try {
        await run(["put", checkName(name), copy], () => undefined, how);
      } finally {
        copy.fill(0);
      }
    },
    delete: async (name, how) =>
      run(["delete", checkName(name), NOTHING], () => native.existed(), how),
    list: (how) => run(["list", "", NOTHING], () => native.names(), how),
    status: (how) => run(["list", "", NOTHING], status, how),
    erase: (how) => run(["erase", "", NOTHING], () => native.existed(), how),
    close() {
      for (const controller of operations) controller.abort();
      return (closing ??= queue.then(() => {
        native.free();
      }));
    },
  };
  return Object.freeze(vault);
}
