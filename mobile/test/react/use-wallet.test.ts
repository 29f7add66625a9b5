import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { act, renderHook } from "@testing-library/react-native";
import { StrictMode } from "react";
import { memoryStorage, openWallet } from "zcash-omr";
import type { Fetch, Keys, Wallet, WalletEvent, WalletOptions } from "zcash-omr";

import { useWallet, type UseWalletOptions, type WalletHandle } from "../../ts/react/index.js";
import {
  controlAppState,
  deferred,
  DETECTOR,
  faucetKeys,
  newKeys,
  pay,
  rpc,
  until,
} from "./support.js";

const INTERVAL_MS = 25_000;

let app: ReturnType<typeof controlAppState>;
let keys: Keys;

beforeEach(async () => {
  // Only the schedule's clock is moved by hand.
  jest.useFakeTimers({
    doNotFake: [
      ...(["Date", "hrtime", "nextTick", "performance", "queueMicrotask"] as const),
      ...(["setImmediate", "clearImmediate", "setTimeout", "clearTimeout"] as const),
    ],
  });
  app = controlAppState("active");
  keys = await newKeys();
});

afterEach(() => {
  jest.useRealTimers();
});

const advance = (ms: number) => act(() => jest.advanceTimersByTime(ms));

/** A wallet's way to the real detector, which a test can watch, hold up or cut. */
function line(options: Partial<WalletOptions> = {}) {
  const storage = memoryStorage();
  const tap: Fetch = async (url, init) => {
    self.requests.push({ path: new URL(url).pathname, signal: init.signal });
    await self.before?.(init.method);
    return fetch(url, init);
  };
  const self = {
    requests: [] as { path: string; signal: AbortSignal }[],
    before: undefined as ((method: string) => unknown) | undefined,
    wallets: [] as Wallet[],
    async open() {
      const defaults = { birthday: 1, detector: DETECTOR, downloadThreshold: 0, retries: 0 };
      const wallet = await openWallet({
        ...defaults,
        spendRounds: 0,
        keys,
        storage,
        fetch: tap,
        ...options,
      });
      self.wallets.push(wallet);
      return wallet;
    },
  };
  return self;
}

interface Props extends UseWalletOptions {
  open: (() => Promise<Wallet>) | null;
}

async function mount(initialProps: Props, wrapper?: typeof StrictMode) {
  const renders: WalletHandle[] = [];
  const hook = await renderHook(
    ({ open, ...options }: Props) => {
      const handle = useWallet(open, options);
      renders.push(handle);
      return handle;
    },
    { initialProps, wrapper },
  );
  const reach = (status: string) => until(() => hook.result.current.status === status);
  return { ...hook, renders, reach };
}

const amounts = ({ payments }: WalletHandle) => payments.map((payment) => payment.amount);

test("finds a payment, and shows each phase on the way", async () => {
  const height = await pay(keys, 1234n, { memo: "rent" });
  const events: WalletEvent[] = [];
  const wire = line({ spendRounds: 1 });
  const phases = new Set<string | undefined>();
  const { result, renders, reach } = await mount({
    open: wire.open,
    onEvent: (event) => events.push(event),
  });
  expect(renders[0]).toMatchObject({ status: "opening", balance: null, detectedThrough: null });
  await reach("waiting");

  expect(result.current).toMatchObject({ detectedThrough: height, progress: null, error: null });
  expect(result.current.payments).toMatchObject([{ amount: 1234n, memo: "rent", height }]);
  expect(result.current).toMatchObject({
    balance: { total: 1234n, spendable: 1234n, isFinal: true },
    history: [{ height, received: 1234n, spent: 0n }],
    scannedThrough: null,
  });
  expect(result.current.lastSync?.bytesSent).toBeGreaterThan(0);
  expect(events).toMatchObject([{ id: 1, type: "payment" }]);
  for (const { progress } of renders) phases.add(progress?.phase);
  expect([...phases]).toEqual(expect.arrayContaining(["detecting", "fetching", "tracking"]));
});

test.each([1, 2])("suspending at POST %i aborts, and returning loses nothing", async (post) => {
  const height = await pay(keys, 500n);
  const wire = line();
  let posts = 0;
  wire.before = (method) => method === "POST" && ++posts === post && deferred().promise;
  const onEvent = jest.fn();
  const { result, reach } = await mount({ open: wire.open, onEvent });
  await until(() => posts === post);
  const held = wire.requests.at(-1);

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
  app = controlAppState("background");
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
  const [paid, unpaid] = [line(), line({ keys: await newKeys() })];
  const hooks = [
    await mount({ open: paid.open, onEvent: () => deferred().promise }),
    await mount({ open: unpaid.open }),
  ];
  const all = (check: (handle: WalletHandle) => boolean) =>
    hooks.map(({ result }) => check(result.current));
  await until(() => !all((handle) => handle.detectedThrough === height).includes(false));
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
  expect(paid.requests.map(({ path }) => path)).toEqual(unpaid.requests.map(({ path }) => path));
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

test("names a detector that is down, keeps its payments, and catches up at a later tick", async () => {
  await pay(keys, 1n);
  const wire = line();
  const { result, reach } = await mount({ open: wire.open });
  await reach("waiting");

  wire.before = () => Promise.reject(new TypeError("Network request failed"));
  await advance(INTERVAL_MS);
  await reach("failed");
  expect(result.current.error?.code).toBe("detector_unavailable");
  expect(amounts(result.current)).toEqual([1n]);

  await pay(keys, 2n);
  wire.before = undefined;
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current.error).toBeNull();
  expect(amounts(result.current)).toEqual([1n, 2n]);
});

test("leaves a gap alone until recover is called", async () => {
  await pay(keys, 1n);
  await pay(keys, 2n);
  const { result, reach } = await mount({ open: line({ batch: 1 }).open });
  await reach("waiting");
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current.gaps).toHaveLength(1);
  expect(result.current.payments.length).toBeLessThan(2);

  await act(() => result.current.recover());
  await reach("waiting");
  expect(result.current.gaps).toEqual([]);
  expect(amounts(result.current)).toEqual([1n, 2n]);
});

test("leaves pending notes alone until lookUp is called, even during a sync", async () => {
  await pay(keys, 1n);
  await pay(keys, 2n);
  // A note in the last block needs no check.
  await pay(await newKeys(), 1n);
  const wire = line({ spendRounds: 1, spendBatch: 1 });
  const lookUps = () => wire.requests.filter(({ path }) => path === "/v1/look-up").length;
  const { result, reach } = await mount({ open: wire.open });
  await reach("waiting");
  const perSync = lookUps();
  expect(result.current.balance).toMatchObject({ total: 3n, pendingNotes: 1, isFinal: false });

  const [gate, sent] = [deferred(), wire.requests.length];
  wire.before = () => gate.promise;
  await advance(INTERVAL_MS);
  await until(() => wire.requests.length > sent);
  await act(() => result.current.lookUp());
  gate.resolve();
  await until(() => result.current.balance?.isFinal);
  expect(result.current.balance?.spendable).toBe(3n);

  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(lookUps()).toBe(2 * perSync);
});

test("lists a send, and keeps only its change in the balance", async () => {
  const birthday = (await rpc<number>("getblockcount")) + 1;
  const height = await pay(keys, 5000n, { carrier: "none" });
  const wire = line({ keys: await faucetKeys(), birthday, spendRounds: 1 });
  const { result, reach } = await mount({ open: wire.open, scan: Infinity });
  await reach("waiting");

  // The faucet first mines itself a note of one coin more than the payment.
  const [note, change] = [100_005_000n, 100_000_000n - 10_000n];
  expect(result.current.history).toMatchObject([
    { height: birthday, received: note, spent: 0n },
    { height, received: 0n, spent: note, change, isPending: false },
  ]);
  expect(result.current.balance).toMatchObject({ total: change, isFinal: true });
});

test("finds a payment without a clue once scan is set, and stops when it is unset", async () => {
  const height = await pay(keys, 7n, { carrier: "none" });
  const wire = line();
  const { result, reach, rerender } = await mount({ open: wire.open });
  await reach("waiting");
  expect(result.current).toMatchObject({ detectedThrough: height, scannedThrough: null });
  expect(amounts(result.current)).toEqual([]);

  await rerender({ open: wire.open, scan: 1 });
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current.scannedThrough).toBe(height);
  expect(amounts(result.current)).toEqual([7n]);

  await rerender({ open: wire.open });
  const later = await pay(keys, 8n, { carrier: "none" });
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current).toMatchObject({ detectedThrough: later, scannedThrough: height });
  expect(wire.wallets).toHaveLength(1);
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

test("closes on unmounting, and the next mount resumes with no event twice", async () => {
  await pay(keys, 42n);
  const wire = line();
  const onEvent = jest.fn();
  const first = await mount({ open: wire.open, onEvent }, StrictMode);
  await first.reach("waiting");
  await first.unmount();
  expect(app.listeners.size).toBe(0);
  expect(jest.getTimerCount()).toBe(0);
  expect(wire.wallets).toHaveLength(1);
  await expect(wire.wallets[0]?.sync()).rejects.toMatchObject({ code: "disposed" });

  const second = await mount({ open: wire.open, onEvent });
  await second.reach("waiting");
  expect(amounts(second.result.current)).toEqual([42n]);
  expect(onEvent).toHaveBeenCalledTimes(1);
});

test("never shows one account's payments under the next", async () => {
  await pay(keys, 42n);
  const { result, renders, reach, rerender } = await mount({ open: line().open });
  await reach("waiting");
  expect(amounts(result.current)).toEqual([42n]);
  renders.length = 0;
  await rerender({ open: line({ keys: await newKeys() }).open });
  await reach("waiting");
  expect(renders.flatMap(amounts)).toEqual([]);
  expect(renders.filter(({ balance, history }) => balance?.total || history.length)).toEqual([]);
  await rerender({ open: null });
  expect(result.current).toMatchObject({ status: "closed", balance: null, detectedThrough: null });
});

test("closes a wallet that opens after the unmount", async () => {
  const wire = line();
  const gate = deferred();
  const open = jest.fn(() => gate.promise.then(wire.open));
  const { unmount } = await mount({ open });
  await until(() => open.mock.calls.length > 0);
  await unmount();
  gate.resolve();
  await until(() => wire.wallets.length > 0);
  await expect(wire.wallets[0]?.sync()).rejects.toMatchObject({ code: "disposed" });
  expect(wire.requests).toEqual([]);
});

test("names a failure to open, and tries again", async () => {
  const load = jest.fn(memoryStorage().load).mockRejectedValueOnce(new Error("locked"));
  const { result, reach } = await mount({
    open: line({ storage: { ...memoryStorage(), load } }).open,
  });
  await reach("failed");
  expect(result.current.error?.code).toBe("storage_failed");
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current.detectedThrough).toBe(await rpc("getblockcount"));
});

test.each([0, 1.5, NaN, 2 ** 31])("refuses an interval of %d ms", async (intervalMs) => {
  await expect(mount({ open: null, intervalMs })).rejects.toMatchObject({
    code: "invalid_argument",
  });
});

test.each([-1, 1.5, NaN])("refuses a scan of %d records", async (scan) => {
  await expect(mount({ open: null, scan })).rejects.toMatchObject({ code: "invalid_argument" });
});
