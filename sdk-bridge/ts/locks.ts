/** Locks by name, which end with their holder: in this program, and across a site's tabs. */

export type Release = () => Promise<void>;

const IN_USE = "StorageInUse";
/** How long a tab has to say that it holds a name, where there are no Web Locks. */
const ANSWER_MS = 250;

/** The refusal of a built-in storage. Apps see it as `storage_in_use`. */
export function inUse(): Error {
  const error = new Error("it is open in another wallet, tab or process. Close that one first");
  error.name = IN_USE;
  return error;
}

export function isInUse(error: unknown): boolean {
  return (Object(error) as { name?: unknown }).name === IN_USE;
}

/** A map that every copy of the package in this program shares. */
export function sharedMap<V>(name: string): Map<string, V> {
  const shared = globalThis as Record<symbol, Map<string, V> | undefined>;
  return (shared[Symbol.for(`zcash-omr.${name}`)] ??= new Map<string, V>());
}

/** Makes later calls of `release` harmless, when the lock may be somebody else's. */
export function once(release: Release): Release {
  let released: Promise<void> | undefined;
  return () => (released ??= release());
}

function webLock(locks: LockManager, name: string): Promise<Release> {
  return new Promise((resolve, reject) => {
    const ended: Promise<unknown> = locks.request(name, { ifAvailable: true }, (lock) => {
      if (!lock) throw inUse();
      return new Promise<void>((end) => {
        resolve(async () => {
          end();
          await ended;
        });
      });
    });
    ended.catch(reject);
  });
}

/** Asks the other tabs. Of two that ask at once, the one with the lower ticket wins. */
async function channelLock(name: string): Promise<Release> {
  const HELD = -1;
  const channel = new BroadcastChannel(name);
  const own = { ticket: Math.random(), isBeaten: false };
  channel.onmessage = ({ data: ticket }: MessageEvent<number>) => {
    if (ticket < own.ticket) own.isBeaten = true;
    else if (ticket > own.ticket) channel.postMessage(own.ticket);
  };
  channel.postMessage(own.ticket);
  await new Promise((resolve) => setTimeout(resolve, ANSWER_MS));
  if (own.isBeaten) {
    channel.close();
    throw inUse();
  }
  own.ticket = HELD;
  return () => {
    channel.close();
    return Promise.resolve();
  };
}

/** Takes `name` from the site's other tabs and workers. Outside a browser there are none. */
function lockAcrossTabs(name: string): Promise<Release | undefined> {
  const platform = globalThis as { navigator?: { locks?: LockManager }; isSecureContext?: boolean };
  if (platform.navigator?.locks) return webLock(platform.navigator.locks, name);
  // Browsers keep Web Locks from pages that are served over plain HTTP.
  if (platform.isSecureContext === false && "BroadcastChannel" in globalThis)
    return channelLock(name);
  return Promise.resolve(undefined);
}

/** Takes `name` from the rest of this program, and from other tabs. */
export async function lockName(name: string): Promise<Release> {
  const held = sharedMap<true>("locks");
  if (held.has(name)) throw inUse();
  held.set(name, true);
  try {
    const release = await lockAcrossTabs(`zcash-omr ${name}`);
    return once(async () => {
      await release?.();
      held.delete(name);
    });
  } catch (error) {
    held.delete(name);
    throw error;
  }
}
