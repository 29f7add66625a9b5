/** The SDK's storages for browsers, in two tabs of a page that the test itself supplies. */

import { fileURLToPath } from "node:url";
import { expect, test, type BrowserContext, type Page } from "@playwright/test";
import { buildSync } from "esbuild";
import { launchOptions } from "./browser";

// No name is looked up, and a route answers every request.
test.use({ launchOptions: launchOptions("--host-resolver-rules=MAP * ~NOTFOUND") });

const [script] = buildSync({
  stdin: {
    contents: `
      import { openStorage } from "./sdk-bridge/ts/storage.ts";
      import { indexedDbStorage } from "./sdk-wasm/ts/indexed-db.ts";
      import { keyValueStorage } from "./mobile/ts/key-value.ts";
      const storages = {
        IndexedDB: indexedDbStorage("wallet"),
        localStorage: keyValueStorage(localStorage, "wallet"),
      };
      let opened;
      window.take = async (kind) => {
        opened = await openStorage(storages[kind]);
        const length = opened.state?.length ?? 0;
        await opened.write(length, new Uint8Array(3000));
        return length;
      };
      window.release = () => opened.close();`,
    resolveDir: fileURLToPath(new URL("../../..", import.meta.url)),
  },
  bundle: true,
  write: false,
}).outputFiles;

async function newTab(context: BrowserContext, origin: string): Promise<Page> {
  const page = await context.newPage();
  const body = `<script>${script?.text ?? ""}</script>`;
  await page.route("**", (route) => route.fulfill({ contentType: "text/html", body }));
  await page.goto(origin);
  return page;
}

for (const { origin, hasWebLocks } of [
  { origin: "https://wallet.test", hasWebLocks: true },
  { origin: "http://wallet.test", hasWebLocks: false },
]) {
  for (const kind of ["IndexedDB", "localStorage"]) {
    test(`${kind} at ${origin} is for one tab at a time`, async ({ context }) => {
      /** Adds 3,000 bytes, and gives the length that it found or the name of its refusal. */
      const take = (tab: Page) =>
        tab.evaluate(`take("${kind}").catch((error) => error.cause.name)`);
      const [first, second] = [await newTab(context, origin), await newTab(context, origin)];
      expect(await first.evaluate(() => "locks" in navigator)).toBe(hasWebLocks);

      expect(await take(first)).toBe(0);
      expect(await take(second)).toBe("StorageInUse");
      await first.evaluate("release()");
      expect(await take(second)).toBe(3000);
      expect(await take(first)).toBe("StorageInUse");
      await second.reload();
      expect(await take(second)).toBe(6000);
      await second.close();
      expect(await take(first)).toBe(9000);
    });
  }
}
