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

/** A way to `target` that can be cut, as if that server were down, or led elsewhere. */
export async function relay(target: string) {
  const sockets = new Set<Socket>();
  let down = false;
  const server = createServer((client) => {
    if (down) return void client.destroy();
    const upstream = connect(Number(new URL(target).port), "127.0.0.1");
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on("error", () => [client, upstream].forEach((end) => end.destroy()));
    }
    client.pipe(upstream).pipe(client);
  });
  function setDown(value: boolean): void {
    down = value;
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }
  return {
    url: await listen(server),
    setDown,
    leadTo(other: string) {
      target = other;
      setDown(false);
    },
    close() {
      setDown(true);
      server.close();
    },
  };
}
