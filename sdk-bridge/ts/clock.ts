/**
 * Calls `tick` at each multiple of `intervalMs` from now, and gives the function that stops it.
 *
 * A repeating timer counts from when it last ran, so a thread that was busy with the wallet's notes would
 * move every later sync, for the servers to see. This one is set again at each tick.
 */
export function startClock(intervalMs: number, tick: () => void): () => void {
  let due = performance.now() + intervalMs;
  let timer = setInterval(ring, intervalMs);

  function ring(): void {
    const now = performance.now();
    const missed = Math.max(0, Math.floor((now - due) / intervalMs));
    due += (missed + 1) * intervalMs;
    clearInterval(timer);
    timer = setInterval(ring, Math.min(due - now, intervalMs));
    tick();
  }

  return () => {
    clearInterval(timer);
  };
}
