// Serves a bundled page on loopback, and runs its job in headless Chromium.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";

export const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

async function serve(folder, policy) {
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const own = typeof policy === "function" ? policy(pathname) : policy;
    const headers = own ? { "content-security-policy": own } : {};
    const type = /\.m?js$/.test(pathname) ? "text/javascript" : "text/html";
    readFile(join(folder, pathname)).then(
      (body) => response.writeHead(200, { ...headers, "content-type": type }).end(body),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/**
 * `policy` is a Content Security Policy, or gives the one for a path. `entry` is one of the page's globals.
 * The report gains the protocol of each worker that started, and the path of each script that was loaded.
 */
export function inChromium(project, dist, { policy, entry = "runJob" } = {}) {
  return async (order) => {
    const { chromium } = createRequire(join(project.parent, "package.json"))("playwright-core");
    const server = await serve(join(project.folder, dist), policy);
    let browser;
    try {
      browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
      const [page, errors] = [await browser.newPage(), []];
      page.on("pageerror", (error) => errors.push(error));
      const [workers, scripts] = [[], new Set()];
      page.on("worker", (worker) => workers.push(new URL(worker.url()).protocol));
      page.on("request", (request) => {
        const { protocol, pathname } = new URL(request.url());
        if (protocol === "http:" && /\.m?js$/.test(pathname)) scripts.add(pathname);
      });
      await page.goto(`http://127.0.0.1:${server.address().port}/index.html`, { timeout: 0 });
      assert.deepEqual(errors, []);
      const report = await page.evaluate(
        ([name, order]) => globalThis[name](order),
        [entry, order],
      );
      assert.deepEqual(errors, []);
      return { ...report, workers, scripts: [...scripts] };
    } finally {
      await browser?.close();
      server.close();
    }
  };
}
