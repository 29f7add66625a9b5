/**
 * A lock on a path that the operating system ends with its holder. Node has no `flock`, and a file that
 * names a process cannot say for sure whether that process lives.
 */

import { createHash } from "node:crypto";
import { constants, open, rm, stat } from "node:fs/promises";
import { createServer } from "node:net";
import { dirname } from "node:path";

import { inUse, once, type Release } from "../../sdk-bridge/ts/locks.js";

/** Node's versions pad a shorter name differently, and would not see each other's. */
const SOCKET_NAME_BYTES = 108;
/** macOS and the BSDs: take an exclusive `flock` on opening. */
const O_EXLOCK = 0x20;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((Object(error) as { code?: string }).code ?? "");
}

/** What `work` gives, or nothing if its file does not exist. */
export async function ifPresent<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Only one can listen on a name. It is not a file or a network port, and nothing is served on it. */
function holdName(path: string): Promise<Release> {
  return new Promise((resolve, reject) => {
    const server = createServer((connection) => connection.destroy()).unref();
    server.on("error", (error) => {
      reject(hasCode(error, "EADDRINUSE") ? inUse() : error);
    });
    const release = (): Promise<void> =>
      new Promise((closed) =>
        server.close(() => {
          closed();
        }),
      );
    // Without `exclusive`, a cluster's workers would share it.
    server.listen({ path, exclusive: true }, () => {
      resolve(once(release));
    });
  });
}

async function holdFile(path: string): Promise<Release> {
  const flags = constants.O_CREAT | constants.O_RDWR | constants.O_NONBLOCK | O_EXLOCK;
  const file = await open(path, flags, 0o600).catch((error: unknown) => {
    throw hasCode(error, "EAGAIN") ? inUse() : error;
  });
  try {
    // The last holder may have removed it between our opening and our locking.
    if ((await file.stat()).ino !== (await ifPresent(stat(path)))?.ino) throw inUse();
  } catch (error) {
    await file.close();
    throw error;
  }
  return once(() => rm(path, { force: true }).finally(() => file.close()));
}

/** `path` has its links resolved, and its folder exists. */
export async function lockFile(path: string): Promise<Release> {
  const { platform } = process;
  if (platform === "darwin" || platform.endsWith("bsd")) return holdFile(`${path}.lock`);
  // Containers that share a network can have different folders at one path.
  const { dev, ino } = await stat(dirname(path), { bigint: true });
  const identity = [dev, ino, platform === "win32" ? path.toLowerCase() : path].join(" ");
  const name = `zcash-omr-${createHash("sha256").update(identity).digest("hex")}`;
  return holdName(
    platform === "win32" ? `\\\\.\\pipe\\${name}` : `\0${name}`.padEnd(SOCKET_NAME_BYTES, "-"),
  );
}
