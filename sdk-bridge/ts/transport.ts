/** HTTP to the detector: time-outs, size limits and backoff. */

import * as check from "./check.js";
import { OmrError, reason } from "./errors.js";
import { concat } from "./json.js";

/** As much of the standard `fetch` as a wallet uses. Supply your own to go through Tor, say. */
export type Fetch = (url: string, init: FetchInit) => Promise<FetchResponse>;

export interface FetchInit {
  method: string;
  headers: Record<string, string>;
  body?: Uint8Array<ArrayBuffer>;
  signal: AbortSignal;
  credentials: "omit";
  referrerPolicy: "no-referrer";
}

export interface FetchResponse {
  status: number;
  headers?: { get(name: string): string | null };
  arrayBuffer(): Promise<ArrayBuffer>;
}

export interface TransportOptions {
  /** The detector's base URL. */
  detector: string;
  /** The default is the platform's. */
  fetch?: Fetch;
  /** How long one request may take. The default is two minutes. */
  timeoutMs?: number;
  /** How often a request is sent again while the detector is unavailable. The default is 4. */
  retries?: number;
  /** For a detector that asks for one. It is sent only to subscribe, or to make a vault. */
  token?: string;
}

export interface Outgoing {
  method: string;
  path: string;
  body: Uint8Array;
  maxResponseBytes: number;
}

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const TOKEN_ROUTES = /^\/v1\/(subscribe\?|vault\/create$)/;

export function aborted(signal: AbortSignal): OmrError {
  return new OmrError("aborted", "the operation was aborted", signal.reason);
}

/** Runs `work` until it ends or `signal` aborts. After `ms`, `onTimeout` settles it. */
function within<T>(
  signal: AbortSignal,
  ms: number,
  work: () => Promise<T>,
  onTimeout: () => Promise<T>,
): Promise<T> {
  if (signal.aborted) return Promise.reject(aborted(signal));
  let release: () => void;
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => {
      reject(aborted(signal));
    };
    const timer = setTimeout(() => {
      resolve(onTimeout());
    }, ms);
    release = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    };
    signal.addEventListener("abort", abort);
    work().then(resolve, reject);
  }).finally(() => {
    release();
  });
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  if (ms <= 0) return Promise.resolve();
  return within(
    signal,
    ms,
    () => new Promise<void>(() => undefined),
    () => Promise.resolve(),
  );
}

/** Reads one byte past `limit` at most, which is enough for the core to refuse the response. */
async function readBody(response: FetchResponse, limit: number): Promise<Uint8Array> {
  const reader = (
    response as { body?: Partial<ReadableStream<Uint8Array>> | null }
  ).body?.getReader?.();
  if (!reader) return new Uint8Array(await response.arrayBuffer()).subarray(0, limit + 1);
  const parts: Uint8Array[] = [];
  for (let length = 0; length <= limit;) {
    const { done, value } = await reader.read();
    if (done) break;
    parts.push(value);
    length += value.length;
  }
  return concat(parts).subarray(0, limit + 1);
}

export class Transport {
  private readonly base: string;
  private readonly fetch: Fetch;
  private readonly timeoutMs: number;
  private readonly retries: number;
  private readonly token: string | undefined;

  constructor({ detector, fetch, timeoutMs = 120_000, retries = 4, token }: TransportOptions) {
    this.base = check.text("detector", detector).trim().replace(/\/+$/, "");
    if (!/^https?:\/\/[^\s?#]+$/i.test(this.base))
      throw check.invalid("detector", "an http or https URL with no query");
    const platform = (globalThis as { fetch?: Fetch }).fetch?.bind(globalThis);
    const chosen = fetch ?? platform;
    if (!chosen) throw check.invalid("fetch", "given, since this platform has none");
    this.fetch = check.callback("fetch", chosen);
    this.timeoutMs = check.integer("timeoutMs", timeoutMs, 1);
    this.retries = check.integer("retries", retries);
    this.token = check.optional("token", token, check.text)?.trim();
    if (!/^[!-~]+$/.test(this.token ?? "none")) throw check.invalid("token", "ASCII with no space");
  }

  /**
   * Sends `request` and gives the response to `take`, and does both again while either fails with
   * `detector_unavailable`. That depends only on public bytes.
   */
  async exchange(
    request: Outgoing,
    signal: AbortSignal,
    take: (status: number, body: Uint8Array) => Promise<void>,
  ): Promise<void> {
    for (let attempt = 0; ; attempt++) {
      let askedMs = 0;
      try {
        const { response, body } = await this.send(request, signal);
        askedMs = 1000 * (Number(response.headers?.get("retry-after")) || 0);
        await take(response.status, body);
        return;
      } catch (error) {
        if (
          !(error instanceof OmrError) ||
          error.code !== "detector_unavailable" ||
          attempt >= this.retries
        )
          throw error;
      }
      // Jittered, so that wallets turned away together do not come back together.
      const pauseMs =
        Math.min(Math.max(askedMs, FIRST_PAUSE_MS * 2 ** attempt), LONGEST_PAUSE_MS) *
        (1 + Math.random() / 2);
      await sleep(pauseMs, signal);
    }
  }

  private async send(
    request: Outgoing,
    signal: AbortSignal,
  ): Promise<{ response: FetchResponse; body: Uint8Array }> {
    const connection = new AbortController();
    const init: FetchInit = {
      method: request.method,
      headers: {},
      signal: connection.signal,
      credentials: "omit",
      referrerPolicy: "no-referrer",
    };
    if (request.method === "POST") {
      init.headers["content-type"] = "application/octet-stream";
      init.body = request.body as Uint8Array<ArrayBuffer>;
    }
    if (this.token !== undefined && TOKEN_ROUTES.test(request.path))
      init.headers["authorization"] = `Bearer ${this.token}`;
    // Called bare, since a browser's fetch refuses any other `this`.
    const { fetch } = this;
    const work = async (): Promise<{ response: FetchResponse; body: Uint8Array }> => {
      const response = await fetch(this.base + request.path, init);
      return { response, body: await readBody(response, request.maxResponseBytes) };
    };
    try {
      return await within(signal, this.timeoutMs, work, () =>
        Promise.reject(new Error(`timed out after ${String(this.timeoutMs)} ms`)),
      );
    } catch (cause) {
      if (signal.aborted) throw aborted(signal);
      throw new OmrError(
        "detector_unavailable",
        `no answer from the detector: ${reason(cause)}`,
        cause,
      );
    } finally {
      connection.abort();
    }
  }
}
