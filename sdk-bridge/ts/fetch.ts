/** Requests through `fetch`: plain ones, and gRPC-web. */

import { concat } from "./json.js";
import { withStatus, type Channel } from "./channel.js";

/**
 * As much of the standard `fetch` as a wallet uses. Supply your own to go through Tor, say.
 *
 * @category Network
 */
export type Fetch = (url: string, init: FetchInit) => Promise<FetchResponse>;

/**
 * The request that a {@link Fetch} is asked to make.
 *
 * @category Network
 */
export interface FetchInit {
  /** The HTTP method. */
  method: string;
  /** The headers, with their names in lower case. */
  headers: Record<string, string>;
  /** The body of a POST. */
  body?: Uint8Array<ArrayBuffer>;
  /** Fires when the request has timed out, or is no longer wanted. */
  signal: AbortSignal;
  /** No cookie is sent, since one could link a user's requests. */
  credentials: "omit";
  /** The server is not told the page's URL. */
  referrerPolicy: "no-referrer";
}

/**
 * As much of a standard `Response` as a wallet needs.
 *
 * @category Network
 */
export interface FetchResponse {
  /** The HTTP status. */
  status: number;
  /**
   * The headers. The wallet reads `retry-after`, and gRPC-web's status if a server puts it there.
   */
  headers?: {
    /** Gives a header's value, or `null` if there is none. */
    get(name: string): string | null;
  };
  /** Gives the whole body. If the response has a `body` stream, the wallet reads that instead. */
  arrayBuffer(): Promise<ArrayBuffer>;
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

export function fetchChannel(base: string, fetch: Fetch): Channel {
  return {
    async send(request, extraHeaders, signal) {
      const init: FetchInit = {
        method: request.method,
        headers: { ...extraHeaders },
        signal,
        credentials: "omit",
        referrerPolicy: "no-referrer",
      };
      if (request.method === "POST" && request.contentType) {
        init.headers["content-type"] = request.contentType;
        init.body = request.body as Uint8Array<ArrayBuffer>;
      }
      // Some gRPC-web proxies refuse a browser's preflight without it.
      if (request.server === "lightwalletd") init.headers["x-grpc-web"] = "1";
      const response = await fetch(base + request.path, init);
      const header = (name: string): string | undefined => response.headers?.get(name) ?? undefined;
      const body = await readBody(response, request.maxResponseBytes);
      return {
        status: response.status,
        body: request.isGrpc && response.status === 200 ? withStatus(body, header) : body,
        retryAfter: header("retry-after"),
      };
    },
  };
}
