/** What the tests put on loopback beside the demo chain and its detector. */

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { extname, join } from "node:path";

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function serveFolder(folder: string) {
  const server = createHttpServer((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://127.0.0.1");
    const file = join(folder, pathname === "/" ? "index.html" : pathname);
    readFile(file).then(
      (body) => response.setHeader("content-type", TYPES[extname(file)] ?? "text/plain").end(body),
      () => response.writeHead(404).end(),
    );
  });
  return { url: await listen(server), close: () => server.close() };
}

/** A way to `target` that can be cut or left silent, as if that server were, or be led elsewhere. */
export async function relay(target: string) {
  const sockets = new Set<Socket>();
  let state: "up" | "down" | "hung" = "up";
  const server = createServer((client) => {
    if (state === "down") return void client.destroy();
    const upstream = connect(Number(new URL(target).port), "127.0.0.1");
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on("error", () => [client, upstream].forEach((end) => end.destroy()));
    }
    if (state === "up") client.pipe(upstream).pipe(client);
  });
  function set(next: typeof state): void {
    state = next;
    for (const socket of sockets) {
      // A closed connection would be an error at once, and a hung server gives none.
      if (state === "hung") socket.unpipe();
      else socket.destroy();
    }
  }
  return {
    url: await listen(server),
    set,
    leadTo(other: string) {
      target = other;
      set("up");
    },
    close() {
      set("down");
      server.close();
    },
  };
}
