/** When `useWallet` syncs. */

import { expect, jest, test } from "@jest/globals";
import { act } from "@testing-library/react-native";
import type { Wallet } from "zcash-omr";

import type { WalletHandle } from "../../ts/react/index.js";
import { advance, amounts, app, INTERVAL_MS, keys, line, mount, OBLIVIOUS } from "./mount.js";
import { controlAppState, deferred, newKeys, pay, until } from "./support.js";

test.each([1, 2, 3])("suspending at POST %i aborts, and returning loses nothing", async (post) => {
  const height = await pay(keys, 500n);
  const wire = line(OBLIVIOUS);
  let posts = 0;
  let held: { signal: AbortSignal } | undefined;
  wire.before = (method) => {
    if (method !== "POST" || ++posts !== post) return;
    held = wire.requests.at(-1);
    return deferred().promise;
  };
  const onEvent = jest.fn();
  const { result, reach } = await mount({ open: wire.open, onEvent });
  await until(() => held);

  await app.become("inactive");
  expect(held?.signal.aborted).toBe(false);
  await app.become("background");
  await until(() => held?.signal.aborted);
  const sent = wire.requests.length;
  await advance(3 * INTERVAL_MS);
  await act(() => result.current.sync());
  expect(result.current).toMatchObject({ status: "suspended", progress: null, error: null });
  expect(wire.requests).toHaveLength(sent);

  await app.become("active");
  await reach("waiting");
  expect(result.current.detectedThrough).toBe(height);
  expect(amounts(result.current)).toEqual([500n]);
  expect(onEvent).toHaveBeenCalledTimes(1);
});

test("a sync that follows an aborted one at once is the only one, and can be aborted", async () => {
  const wire = line();
  wire.before = () => deferred().promise;
  const { reach } = await mount({ open: wire.open });
  await until(() => wire.requests.length === 1);
  await act(() => {
    for (const state of ["background", "active"] as const)
      for (const listener of app.listeners) listener(state);
  });
  await until(() => wire.requests.length === 2);
  const sync = jest.spyOn(wire.wallets[0] as Wallet, "sync");
  await advance(INTERVAL_MS);
  expect(sync).not.toHaveBeenCalled();
  await app.become("background");
  await reach("suspended");
  await until(() => wire.requests[1]?.signal.aborted);
});

test("sends nothing while it was started in the background", async () => {
  const app = controlAppState("background");
  const wire = line();
  const { reach } = await mount({ open: wire.open });
  await reach("suspended");
  expect(wire.requests).toEqual([]);
  await app.become("active");
  await reach("waiting");
  expect(wire.requests).not.toEqual([]);
});

test("a paid wallet with a stuck listener polls just as an unpaid one does", async () => {
  const height = await pay(keys, 700n);
  const [paid, unpaid] = [line(OBLIVIOUS), line({ ...OBLIVIOUS, keys: await newKeys() })];
  const hooks = [
    await mount({ open: paid.open, onEvent: () => deferred().promise }),
    await mount({ open: unpaid.open }),
  ];
  const all = (check: (handle: WalletHandle) => boolean) =>
    hooks.map(({ result }) => check(result.current));
  await until(() => !all((handle) => handle.scannedThrough === height).includes(false));
  await until(() => [paid, unpaid].every(({ wallets }) => wallets[0]?.isSyncing === false));
  expect(hooks.map(({ result }) => amounts(result.current))).toEqual([[700n], []]);

  for (let tick = 0; tick < 2; tick++) {
    const before = unpaid.requests.length;
    await advance(INTERVAL_MS - 1);
    expect([paid.requests.length, unpaid.requests.length]).toEqual([before, before]);
    await advance(1);
    await hooks[1]?.reach("waiting");
    await hooks[0]?.reach("waiting");
    expect(unpaid.requests.length).toBeGreaterThan(before);
  }
  // Requests that are under way together can leave in any order.
  const paths = ({ requests }: typeof paid) => requests.map(({ path }) => path).sort();
  expect(paths(paid)).toEqual(paths(unpaid));
});

test("a slow sync neither piles up ticks nor moves the next one", async () => {
  const wire = line();
  const gate = deferred();
  wire.before = () => gate.promise;
  const { result, reach } = await mount({ open: wire.open });
  await until(() => wire.requests.length > 0);
  const sync = jest.spyOn(wire.wallets[0] as Wallet, "sync");
  await advance(2.5 * INTERVAL_MS);
  gate.resolve();
  await reach("waiting");
  expect(sync).not.toHaveBeenCalled();
  await advance(0.5 * INTERVAL_MS);
  expect(sync).toHaveBeenCalledTimes(1);
  await reach("waiting");
  expect(result.current.error).toBeNull();
});

test("with no interval it syncs only when asked, and a new interval reopens nothing", async () => {
  const wire = line();
  const { result, reach, rerender } = await mount({ open: wire.open, intervalMs: null });
  await reach("waiting");
  const height = await pay(keys, 9n);
  await advance(10 * INTERVAL_MS);
  expect(result.current).toMatchObject({ status: "waiting", payments: [] });
  await act(() => result.current.sync());
  await reach("waiting");
  expect(result.current.detectedThrough).toBe(height);

  await rerender({ open: wire.open, intervalMs: 1000 });
  const sent = wire.requests.length;
  await advance(1000);
  await reach("waiting");
  expect(wire.requests.length).toBeGreaterThan(sent);
  expect(wire.wallets).toHaveLength(1);
});

test.each([0, 1.5, NaN, 2 ** 31])("refuses an interval of %d ms", async (intervalMs) => {
  await expect(mount({ open: null, intervalMs })).rejects.toMatchObject({
    code: "invalid_argument",
  });
});

test("a tick that comes late does not move the later ones", async () => {
  const wire = line();
  const { reach } = await mount({ open: wire.open });
  await reach("waiting");
  const sync = jest.spyOn(wire.wallets[0] as Wallet, "sync");
  // The thread is busy for 300 ms when the first tick is due.
  const now = performance.now.bind(performance);
  jest.spyOn(performance, "now").mockImplementation(() => now() + 300);
  await advance(INTERVAL_MS);
  await reach("waiting");
  await advance(INTERVAL_MS - 301);
  expect(sync).toHaveBeenCalledTimes(1);
  await advance(1);
  expect(sync).toHaveBeenCalledTimes(2);
  await reach("waiting");
});
