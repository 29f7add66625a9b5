import { randomUUID } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { mkdir, open, readdir, readFile, readlink, realpath, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { Readable } from "node:stream";

import { writeFile } from "atomically";

import * as check from "../../sdk-bridge/ts/check.js";
import { once } from "../../sdk-bridge/ts/locks.js";
import { builtIn, checkKept, type WalletStorage } from "../../sdk-bridge/ts/storage.js";
import { hasCode, ifPresent, lockFile } from "./file-lock.js";

/** What follows the file's name in that of a replacement that is being written. */
const DRAFT = /^\.[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.tmp$/;
const ENDING_BYTES = 32;
const OWNER_ONLY = 0o600;

async function withFile<T>(
  path: string,
  flags: string,
  work: (file: FileHandle) => Promise<T>,
): Promise<T> {
  const file = await open(path, flags);
  try {
    return await work(file);
  } finally {
    await file.close();
  }
}

/** Puts a folder's names on disk. Windows and some network file systems have no way to. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  try {
    await withFile(path, "r", (folder) => folder.sync());
  } catch (error) {
    if (!hasCode(error, "EINVAL", "ENOTSUP")) throw error;
  }
}

/** Makes the file's folder. Following links gives a file one lock, and keeps a save from replacing a link. */
async function locate(path: string): Promise<string> {
  const real = await ifPresent(realpath(path));
  if (real !== undefined) return real;
  const firstMade = await mkdir(dirname(path), { recursive: true });
  if (firstMade !== undefined) {
    for (let made = dirname(path); made.length >= firstMade.length; made = dirname(made))
      await syncFolder(dirname(made));
  }
  const folder = await realpath(dirname(path));
  const link = await readlink(path).catch(() => undefined);
  return link === undefined ? join(folder, basename(path)) : locate(resolve(folder, link));
}

async function replace(target: string, state: Uint8Array): Promise<void> {
  // Only a stream is written to its end. Given bytes, a full disk would put a part of them in place.
  await writeFile(target, Readable.from([state]), {
    mode: OWNER_ONLY,
    chown: false,
    timeout: 0,
    tmpCreate: () => `${target}.${randomUUID()}.tmp`,
  });
  await syncFolder(dirname(target));
}

function extend(target: string, keep: number, piece: Uint8Array): Promise<void> {
  return withFile(target, "r+", async (file) => {
    const { size } = await file.stat();
    checkKept(keep, size);
    if (keep < size) {
      // Or a power cut could leave the start of the new piece before the end of the old.
      await file.truncate(keep);
      await file.sync();
    }
    for (let done = 0; done < piece.length;)
      done += (await file.write(piece, done, piece.length - done, keep + done)).bytesWritten;
    await file.sync();
  });
}

async function removeDrafts(target: string): Promise<void> {
  const own = basename(target);
  for (const name of await readdir(dirname(target))) {
    if (name.startsWith(own) && DRAFT.test(name.slice(own.length)))
      await rm(join(dirname(target), name), { force: true });
  }
}

/** The file's size and last bytes. Those are ciphertext, so any wallet's save changes them. */
function endingOf(target: string): Promise<string | undefined> {
  const reading = withFile(target, "r", async (file) => {
    const { size } = await file.stat();
    const last = Buffer.alloc(Math.min(size, ENDING_BYTES));
    await file.read(last, 0, last.length, size - last.length);
    return `${String(size)} ${last.toString("hex")}`;
  });
  return ifPresent(reading);
}

/** Storage in one file, readable only by its owner, which one wallet can have open at a time. */
export function fileStorage(path: string): WalletStorage {
  const given = resolve(check.text("path", path));
  /** While it is locked: the file, and its ending as we left it. */
  let held: { target: string; ending: string | undefined } | undefined;

  /** The lock does not reach another container or machine, or a Rust program. This notices those. */
  async function write(work: (target: string) => Promise<void>): Promise<void> {
    const own = held;
    if (!own) return work(await locate(given));
    const found = await endingOf(own.target);
    if (found !== undefined && found !== own.ending)
      throw new Error(
        `another program has written to ${given}. Stop it, and open the wallet again`,
      );
    try {
      await work(own.target);
    } finally {
      own.ending = await endingOf(own.target);
    }
  }

  return builtIn({
    load: () => ifPresent(readFile(held?.target ?? given)),
    save: (state) => write((target) => replace(target, state)),
    append: (keep, piece) =>
      write((target) => (keep === 0 ? replace(target, piece) : extend(target, keep, piece))),
    async lock() {
      const target = await locate(given);
      const release = await lockFile(target);
      try {
        await removeDrafts(target);
        held = { target, ending: await endingOf(target) };
      } catch (error) {
        await release();
        throw error;
      }
      return once(() => {
        held = undefined;
        return release();
      });
    },
  });
}
