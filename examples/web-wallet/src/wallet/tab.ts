/** One tab at a time has the wallet, so two never hand out one address or spend one note. */

const LOCK = "web-wallet";

const leaving = new AbortController();
let onHeld: () => void;

/** Settles when this tab has the wallet, which it keeps for life. `onWait` is called if another has it. */
export function holdWallet(onWait: () => void): Promise<void> {
  return new Promise((resolve) => {
    onHeld = resolve;
    request({ ifAvailable: true }, () => {
      onWait();
      request({ signal: leaving.signal });
    });
  });
}

/** Takes the wallet from the tab that has it. */
export function takeWallet(): void {
  leaving.abort();
  request({ steal: true });
}

function request(options: LockOptions, onRefused?: () => void): void {
  let isHeld = false;
  navigator.locks
    .request(LOCK, options, (lock) => {
      if (!lock) return onRefused?.();
      isHeld = true;
      onHeld();
      return new Promise(() => undefined);
    })
    .catch(() => {
      // Another tab has taken it. A reload drops the keys and the storage, and joins the queue.
      if (isHeld) location.reload();
    });
}
