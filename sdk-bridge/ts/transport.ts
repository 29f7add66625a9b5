/** Requests to a server: time-outs, backoff and the token. */

import type { Channel, HttpRequest, Incoming } from "./channel.js";
import * as check from "./check.js";
import { OmrError, reason } from "./errors.js";
import { fetchChannel, type Fetch } from "./fetch.js";
import { http2Channel, isLoopback, platformHttp2 } from "./http2.js";
import { aborted, sleep, within } from "./timing.js";
import type { ErrorCode, Server } from "./types.js";

/**
 * How to reach a detector. A wallet, a look-up of names and a vault all take these options.
 *
 * @category Network
 */
export interface TransportOptions {
  /** The detector's base URL, such as `"http://127.0.0.1:8237"`. */
  detector: string;
  /**
   * The function that makes requests. Give your own to go through Tor or a proxy.
   *
   * @defaultValue The platform's `fetch`.
   */
  fetch?: Fetch;
  /**
   * How long one request may take, in milliseconds.
   *
   * @defaultValue 120,000
   */
  timeoutMs?: number;
  /**
   * The time limit for a request that a healthy server answers at once: its status, the tip, the
   * mempool or a broadcast. One that times out is tried only once more, so by default a hung server
   * fails a sync in about 13 seconds. Raise it for Tor.
   *
   * @defaultValue `timeoutMs` if that is given, and otherwise 6,000.
   */
  quickTimeoutMs?: number;
  /**
   * How many times a request is sent again while its server is busy or gives no answer. A send
   * tries its broadcast, or a download of Sapling's parameters, again at most once.
   *
   * @defaultValue 4
   */
  retries?: number;
  /**
   * An access token, for a detector that asks for one. It goes only to the detector, and only to
   * subscribe to the constant digest or to make a vault.
   */
  token?: string;
}

/** All but `token`, which only some calls take. */
export const TRANSPORT_FIELDS: check.Fields<Omit<TransportOptions, "token">> = {
  detector: true,
  fetch: true,
  timeoutMs: true,
  quickTimeoutMs: true,
  retries: true,
};

interface Peer {
  /** For messages. */
  name: string;
  channel: Channel;
  /** The code of the failures that are worth another try. */
  unavailable: ErrorCode;
  token?: string;
}

export type Transports = Record<Server, Transport>;

const TIMEOUT_MS = 120_000;
const QUICK_TIMEOUT_MS = 6000;
/** Enough for 48 MB at under 0.5 Mbit/s. */
const DOWNLOAD_TIMEOUT_MS = 900_000;
const RETRIES = 4;
/** A connection can die unnoticed, so a server has one more chance before it counts as hung. */
const QUICK_TIMEOUTS = 2;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const TOKEN_ROUTES = /^\/v1\/(subscribe\?|vault\/create$)/;

export function baseUrl(name: string, url: string): string {
  const base = check.text(name, url).trim().replace(/\/+$/, "");
  if (!/^https?:\/\/[^\s?#]+$/i.test(base))
    throw check.invalid(name, "an http or https URL with no query");
  return base;
}

function chosenFetch({ fetch }: TransportOptions): Fetch {
  const chosen = fetch ?? (globalThis as { fetch?: Fetch }).fetch?.bind(globalThis);
  if (!chosen) throw check.invalid("fetch", "given, since this platform has none");
  return check.callback("fetch", chosen);
}

export function detectorTransport(options: TransportOptions): Transport {
  const channel = fetchChannel(baseUrl("detector", options.detector), chosenFetch(options));
  const token = check.optional("token", options.token, check.text)?.trim();
  if (!/^[!-~]+$/.test(token ?? "none")) throw check.invalid("token", "ASCII with no space");
  const unavailable = "detector_unavailable";
  return new Transport({ name: "the detector", channel, unavailable, token }, options);
}

/** An app's own `fetch` may be there for Tor, so nothing that leaves this machine goes round it. */
function lightwalletdTransport(base: string, options: TransportOptions): Transport {
  const http2 = options.fetch && !isLoopback(base) ? undefined : platformHttp2();
  const peer: Peer = {
    name: `the light-wallet server, by ${http2 ? "gRPC" : "gRPC-web"}`,
    channel: http2 ? http2Channel(base, http2) : fetchChannel(base, chosenFetch(options)),
    unavailable: "lightwalletd_unavailable",
  };
  return new Transport(peer, options);
}

/** A wallet's way to each of its servers, with at most `mostRetries`. */
export function walletTransports(
  lightwalletd: string | undefined,
  options: TransportOptions,
  mostRetries = Infinity,
): Transports {
  const { detector: url, fetch, timeoutMs, quickTimeoutMs, token } = options;
  const retries = Math.min(check.integer("retries", options.retries ?? RETRIES), mostRetries);
  const own = { detector: url, fetch, timeoutMs, quickTimeoutMs, token, retries };
  const detector = detectorTransport(own);
  return {
    detector,
    lightwalletd: lightwalletd === undefined ? detector : lightwalletdTransport(lightwalletd, own),
  };
}

/** For large files from a plain web server. */
export function downloadTransport(
  base: string,
  name: string,
  unavailable: ErrorCode,
  options: TransportOptions,
): Transport {
  const timeoutMs = Math.max(options.timeoutMs ?? 0, DOWNLOAD_TIMEOUT_MS);
  const peer = { name, channel: fetchChannel(base, chosenFetch(options)), unavailable };
  return new Transport(peer, { timeoutMs, retries: Math.min(options.retries ?? RETRIES, 1) });
}

class Timeout extends Error {}

export class Transport {
  private readonly timeoutMs: number;
  private readonly quickTimeoutMs: number;
  private readonly retries: number;

  constructor(
    private readonly peer: Peer,
    { timeoutMs, quickTimeoutMs, retries = RETRIES }: Omit<TransportOptions, "detector">,
  ) {
    this.timeoutMs = check.integer("timeoutMs", timeoutMs ?? TIMEOUT_MS, 1);
    const quickMs = quickTimeoutMs ?? timeoutMs ?? QUICK_TIMEOUT_MS;
    this.quickTimeoutMs = check.integer("quickTimeoutMs", quickMs, 1);
    this.retries = check.integer("retries", retries);
  }

  /**
   * Sends `request` and gives the response to `take`, and does both again while either finds the
   * server unavailable. That depends only on public bytes. The first `attempt` is 0.
   */
  async exchange<T>(
    request: HttpRequest,
    signal: AbortSignal,
    take: (status: number, body: Uint8Array, attempt: number) => Promise<T>,
  ): Promise<T> {
    for (let attempt = 0, timeouts = 0; ; attempt++) {
      let askedMs = 0;
      try {
        const { status, body, retryAfter } = await this.send(request, signal);
        askedMs = 1000 * (Number(retryAfter) || 0);
        return await take(status, body, attempt);
      } catch (error) {
        if (!this.isUnavailable(error) || attempt >= this.retries) throw error;
        const isHung = request.isQuick && error.cause instanceof Timeout;
        if (isHung && ++timeouts === QUICK_TIMEOUTS) throw error;
      }
      // Jittered, so that wallets turned away together do not come back together.
      const pauseMs =
        Math.min(Math.max(askedMs, FIRST_PAUSE_MS * 2 ** attempt), LONGEST_PAUSE_MS) *
        (1 + Math.random() / 2);
      await sleep(pauseMs, signal);
    }
  }

  /** Whether `error` says that this server gave no answer, or is busy. */
  isUnavailable(error: unknown): error is OmrError {
    return error instanceof OmrError && error.code === this.peer.unavailable;
  }

  /** Leaves nothing open that would keep a process alive. */
  disconnect(): void {
    this.peer.channel.disconnect?.();
  }

  private async send(request: HttpRequest, signal: AbortSignal): Promise<Incoming> {
    const { name, channel, unavailable, token } = this.peer;
    const headers: Record<string, string> = {};
    if (token !== undefined && TOKEN_ROUTES.test(request.path))
      headers["authorization"] = `Bearer ${token}`;
    const limitMs = request.isQuick ? this.quickTimeoutMs : this.timeoutMs;
    const connection = new AbortController();
    try {
      return await within(
        signal,
        limitMs,
        () => channel.send(request, headers, connection.signal),
        () => Promise.reject(new Timeout(`timed out after ${String(limitMs)} ms`)),
      );
    } catch (cause) {
      if (signal.aborted) throw aborted(signal);
      throw new OmrError(unavailable, `no answer from ${name}: ${reason(cause)}`, cause);
    } finally {
      connection.abort();
    }
  }
}
