/** What only Node has. It is a separate entry point so that bundlers never meet `node:fs`. */

import { randomUUID } from "node:crypto";
import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";

import * as check from "../../sdk-bridge/ts/check.js";
import type { WalletStorage } from "../../sdk-bridge/ts/storage.js";

/** Storage in one file, which is replaced atomically and is readable only by its owner. */
export function fileStorage(path: string): WalletStorage {
  const target = resolve(check.text("path", path));
  return {
    async load() {
      try {
        return await readFile(target);
      } catch (error) {
        if ((error as { code?: string }).code === "ENOENT") return undefined;
        throw error;
      }
    },
    async save(state) {
      await mkdir(dirname(target), { recursive: true });
      const draft = `${target}.${randomUUID()}.tmp`;
      try {
        const file = await open(draft, "wx", 0o600);
        try {
          await file.writeFile(state);
          await file.sync();
        } finally {
          await file.close();
        }
        await rename(draft, target);
      } finally {
        await rm(draft, { force: true });
      }
    },
  };
}
