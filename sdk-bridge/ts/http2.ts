/**
 * gRPC over Node's HTTP/2, which is all that light-wallet servers speak. The module is asked for at
 * run time and typed here, so that no bundler and no app's type checker meets `node:http2`.
 */

import { withStatus, type Channel, type HttpRequest, type Incoming } from "./channel.js";
import { concat } from "./json.js";

type Fields = Record<string, string | number | undefined>;

interface Stream {
  on(event: "response" | "trailers", listener: (fields: Fields) => void): void;
  on(event: "data", listener: (part: Uint8Array) => void): void;
  on(event: "error", listener: (error: Error) => void): void;
  on(event: "close", listener: () => void): void;
  end(body?: Uint8Array): void;
  close(code: number): void;
}

interface Session {
  readonly closed: boolean;
  readonly destroyed: boolean;
  on(event: "connect" | "error" | "close", listener: () => void): void;
  setLocalWindowSize(bytes: number): void;
  request(fields: Fields): Stream;
  /** Once its streams have ended. */
  close(): void;
  destroy(): void;
}

export interface Http2 {
  connect(origin: string, options: object): Session;
}

/** The default of 64 kB would allow that much for each round trip, or each turn of a busy event loop. */
const WINDOW_BYTES = 4 << 20;
/** HTTP/2's code for a stream that is not wanted any more. */
const CANCEL = 8;

/** Node has it from 20.16 and 22.3. */
export function platformHttp2(): Http2 | undefined {
  const host = (globalThis as { process?: { getBuiltinModule?(name: string): unknown } }).process;
  return host?.getBuiltinModule?.("node:http2") as Http2 | undefined;
}

export function isLoopback(url: string): boolean {
  return /^https?:\/\/(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?(\/|$)/i.test(url);
}

function respond(stream: Stream, request: HttpRequest): Promise<Incoming> {
  return new Promise((resolve, reject) => {
    const [fields, parts]: [Fields, Uint8Array[]] = [{}, []];
    const field = (name: string): string | undefined => fields[name]?.toString();
    let length = 0;
    stream.on("response", (head) => Object.assign(fields, head));
    stream.on("trailers", (tail) => Object.assign(fields, tail));
    stream.on("data", (part) => {
      if (length > request.maxResponseBytes) return;
      parts.push(part);
      length += part.length;
      if (length > request.maxResponseBytes) stream.close(CANCEL);
    });
    stream.on("error", reject);
    stream.on("close", () => {
      const [status, body] = [Number(field(":status")), concat(parts)];
      if (Number.isNaN(status)) reject(new Error("the connection closed"));
      const retryAfter = field("retry-after");
      resolve({ status, body: status === 200 ? withStatus(body, field) : body, retryAfter });
    });
    stream.end(request.body);
  });
}

/** Calls share one connection, which lasts until `disconnect` or a failure. */
export function http2Channel(base: string, http2: Http2): Channel {
  const sessions = new Set<Session>();
  let current: Session | undefined;

  function connect(origin: string): Session {
    const settings = { enablePush: false, initialWindowSize: WINDOW_BYTES };
    const session = http2.connect(origin, { settings });
    session.on("connect", () => {
      if (!session.destroyed) session.setLocalWindowSize(WINDOW_BYTES);
    });
    // Each of its streams gets the error too.
    session.on("error", () => undefined);
    session.on("close", () => sessions.delete(session));
    sessions.add(session);
    return session;
  }

  return {
    async send(request, headers, signal) {
      const { origin, pathname } = new URL(base + request.path);
      if (!current || current.closed || current.destroyed) current = connect(origin);
      const session = current;
      const stream = session.request({
        ...headers,
        ":method": request.method,
        ":path": pathname,
        "content-type": "application/grpc",
        te: "trailers",
      });
      // After a time-out the connection may be dead, so the next try makes another.
      const giveUp = (): void => {
        stream.close(CANCEL);
        session.close();
      };
      signal.addEventListener("abort", giveUp);
      try {
        return await respond(stream, request);
      } finally {
        signal.removeEventListener("abort", giveUp);
      }
    },
    disconnect() {
      for (const session of sessions) session.destroy();
    },
  };
}
