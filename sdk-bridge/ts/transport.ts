/** Requests to a server: time-outs, backoff and the token. */

import type { Channel, Incoming, Outgoing } from "./channel.js";
import * as check from "./check.js";
import { OmrError, reason } from "./errors.js";
import { fetchChannel, type Fetch } from "./fetch.js";
import { http2Channel, isLoopback, platformHttp2 } from "./http2.js";
import { aborted, sleep, within } from "./timing.js";
import type { ErrorCode } from "./types.js";

export interface TransportOptions {
  /** The detector's base URL. */
  detector: string;
  /** The default is the platform's. */
  fetch?: Fetch;
  /** How long one request may take. The default is two minutes. */
  timeoutMs?: number;
  /** How often a request is sent again while its server is unavailable. The default is 4. */
  retries?: number;
  /** For a detector that asks for one. It is sent only to it, to subscribe or to make a vault. */
  token?: string;
}

interface Peer {
  /** For messages. */
  name: string;
  channel: Channel;
  /** The code of the failures that are worth another try. */
  unavailable: ErrorCode;
  token?: string;
}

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
export function lightwalletdTransport(base: string, options: TransportOptions): Transport {
  const http2 = options.fetch && !isLoopback(base) ? undefined : platformHttp2();
  const peer: Peer = {
    name: `the light-wallet server, by ${http2 ? "gRPC" : "gRPC-web"}`,
    channel: http2 ? http2Channel(base, http2) : fetchChannel(base, chosenFetch(options)),
    unavailable: "lightwalletd_unavailable",
  };
  return new Transport(peer, options);
}

export class Transport {
  private readonly peer: Peer;
  private readonly timeoutMs: number;
  private readonly retries: number;

  constructor(peer: Peer, { timeoutMs = 120_000, retries = 4 }: TransportOptions) {
    this.peer = peer;
    this.timeoutMs = check.integer("timeoutMs", timeoutMs, 1);
    this.retries = check.integer("retries", retries);
  }

  /**
   * Sends `request` and gives the response to `take`, and does both again while either finds the
   * server unavailable. That depends only on public bytes.
   */
  async exchange(
    request: Outgoing,
    signal: AbortSignal,
    take: (status: number, body: Uint8Array) => Promise<void>,
  ): Promise<void> {
    for (let attempt = 0; ; attempt++) {
      let askedMs = 0;
      try {
        const { status, body, retryAfter } = await this.send(request, signal);
        askedMs = 1000 * (Number(retryAfter) || 0);
        await take(status, body);
        return;
      } catch (error) {
        const transient = error instanceof OmrError && error.code === this.peer.unavailable;
        if (!transient || attempt >= this.retries) throw error;
      }
      // Jittered, so that wallets turned away together do not come back together.
      const pauseMs =
        Math.min(Math.max(askedMs, FIRST_PAUSE_MS * 2 ** attempt), LONGEST_PAUSE_MS) *
        (1 + Math.random() / 2);
      await sleep(pauseMs, signal);
    }
  }

  /** Leaves nothing open that would keep a process alive. */
  disconnect(): void {
    this.peer.channel.disconnect?.();
  }

  private async send(request: Outgoing, signal: AbortSignal): Promise<Incoming> {
    const { name, channel, unavailable, token } = this.peer;
    const headers: Record<string, string> = {};
    if (token !== undefined && TOKEN_ROUTES.test(request.path))
      headers["authorization"] = `Bearer ${token}`;
    const connection = new AbortController();
    try {
      return await within(
        signal,
        this.timeoutMs,
        () => channel.send(request, headers, connection.signal),
        () => Promise.reject(new Error(`timed out after ${String(this.timeoutMs)} ms`)),
      );
    } catch (cause) {
      if (signal.aborted) throw aborted(signal);
      throw new OmrError(unavailable, `no answer from ${name}: ${reason(cause)}`, cause);
    } finally {
      connection.abort();
    }
  }
}
