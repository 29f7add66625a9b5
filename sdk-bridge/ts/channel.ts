/** A way to reach one server. */

import { concat } from "./json.js";
import type { RequestHead } from "./types.js";

export interface Outgoing extends RequestHead {
  body: Uint8Array;
}

/** As much of a request as a channel needs. */
export type HttpRequest = Pick<Outgoing, "method" | "path" | "maxResponseBytes"> &
  Partial<Outgoing>;

export interface Incoming {
  status: number;
  /** Cut off soon after the request's `maxResponseBytes`, so that the core refuses it. */
  body: Uint8Array;
  /** The header of that name. */
  retryAfter: string | undefined;
}

export interface Channel {
  /** One try, which `signal` gives up. */
  send(
    request: HttpRequest,
    headers: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Incoming>;
  /** Drops any connections. A later request makes a new one. */
  disconnect?(): void;
}

const TRAILERS_FLAG = 0x80;
const MAX_FIELD_LENGTH = 300;

/**
 * The core reads a call's status from a last frame of the body, as gRPC-web has it. This adds that
 * frame if the status came in HTTP's own headers or trailers.
 */
export function withStatus(
  body: Uint8Array,
  field: (name: string) => string | undefined,
): Uint8Array {
  if (field("grpc-status") === undefined) return body;
  const line = (name: string): string =>
    `${name}:${(field(name) ?? "").slice(0, MAX_FIELD_LENGTH).replace(/[^ -~]/g, "?")}\r\n`;
  const text = new TextEncoder().encode(line("grpc-status") + line("grpc-message"));
  return concat([body, Uint8Array.of(TRAILERS_FLAG, 0, 0, text.length >> 8, text.length), text]);
}
