import { randomUUID } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { mkdir, open, readdir, readFile, readlink, realpath, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { Readable } from "node:stream";

import { writeFile } from "atomically";

import * as check from "../../sdk-bridge/ts/check.js";
import { once } from "../../sdk-bridge/ts/locks.js";
import { MAGIC, checkSize, withGlance, type Glance } from "../../sdk-bridge/ts/state-size.js";
import {
  builtIn,
  checkKept,
  refuseOptions,
  type WalletStorage,
} from "../../sdk-bridge/ts/storage.js";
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

function checkPath(path: string): string {
  if (check.text("path", path).trim() === "" || path.includes("\0"))
    throw check.invalid("path", "the name of a file");
  if (path.endsWith("/") || path.endsWith(sep))
    throw check.invalid("path", "the name of a file, with no slash at its end");
  if (/^~($|[^/\\]*[/\\])/.test(path))
    throw check.invalid(
      "path",
      'without the "~" that only a shell expands: start it with os.homedir(), or with "./~" for a folder of that name',
    );
  return resolve(path);
}

/** The file's size, if it exists. A pipe or a device may never end, and a save would replace it. */
async function sizeOf(path: string): Promise<number | undefined> {
  const found = await ifPresent(stat(path));
  if (found && !found.isFile())
    throw new Error(
      `${path} is ${found.isDirectory() ? "a folder" : "a device or a pipe"}, and not a file`,
    );
  return found?.size;
}

async function glance(path: string): Promise<Glance | undefined> {
  const size = await sizeOf(path);
  if (size === undefined) return undefined;
  const { buffer } = await withFile(path, "r", (file) =>
    file.read(Buffer.alloc(MAGIC.length), 0, MAGIC.length, 0),
  );
  return { size, start: buffer.toString("latin1") };
}

async function load(path: string): Promise<Uint8Array | undefined> {
  checkSize((await sizeOf(path)) ?? 0);
  return ifPresent(readFile(path));
}

/** Makes the file's folder. Following links gives a file one lock, and keeps a save from replacing a link. */
async function locate(path: string): Promise<string> {
  if ((await sizeOf(path)) !== undefined) return realpath(path);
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

/**
 * Makes a storage in one file, readable only by its owner, with the same bytes as Rust's state
 * file. One wallet can have it open at a time, even across processes.
 *
 * The lock is an abstract socket on Linux, a named pipe on Windows, and `flock` on `PATH.lock` on
 * macOS and BSD. Only Linux's has been run. That one does not reach a container with its own
 * network, another machine or a Rust program. There, the wallet that writes second gets
 * `storage_failed`, and writes nothing.
 *
 * A wrong file is refused before it is read. Opening a wallet rejects with `too_large` if the file
 * is over 1 GiB, and with `invalid_state` if it is over 16 MiB and does not start as a state does.
 * If you wrap `load`, only the first limit applies, as `storage_failed`.
 *
 * @example
 * ```ts
 * const storage = fileStorage(join(homedir(), ".my-wallet", "state"));
 * const wallet = await openWallet({ keys, birthday: "now", detector, storage });
 * ```
 *
 * @param path The file. Its folder is made if need be.
 * @throws `invalid_argument` if the path is empty, ends in a slash, or starts with `~/`, which only
 * a shell expands.
 */
export function fileStorage(path: string): WalletStorage;
export function fileStorage(path: string, options?: unknown): WalletStorage {
  const given = checkPath(path);
  refuseOptions("fileStorage", options);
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
    load: withGlance(
      () => load(held?.target ?? given),
      () => glance(held?.target ?? given),
    ),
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
