let turn: Promise<void> | undefined;

/**
 * Resolves once this is the app's only tab, which it then stays until it closes. The SDK locks the
 * wallet's state, but two tabs could still overwrite each other's phrase or last address.
 */
export function waitForOtherTabs(): Promise<void> {
  // Pages that are served over plain HTTP have no Web Locks, and are left with the SDK's lock.
  if (!("locks" in navigator)) return Promise.resolve();
  return (turn ??= new Promise((resolve, reject) => {
    const hold = () => new Promise<never>(() => resolve());
    navigator.locks.request("omr-wallet", hold).catch(reject);
  }));
}
