import { expect, jest, test } from "@jest/globals";
import { act } from "@testing-library/react-native";
import { StrictMode } from "react";
import { memoryStorage } from "zcash-omr";
import type { Fetch, Wallet, WalletEvent, WalletStorage } from "zcash-omr";

import { advance, amounts, app, INTERVAL_MS, keys, line, mount, OBLIVIOUS } from "./mount.js";
import { deferred, DETECTOR, faucetKeys, newKeys, pay, rpc, until } from "./support.js";

test("finds a payment, and shows each phase on the way", async () => {
  const height = await pay(keys, 1234n, { memo: "rent" });
  const events: WalletEvent[] = [];
  const wire = line(OBLIVIOUS);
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
    scannedThrough: height,
  });
  expect(result.current.lastSync?.bytesSent).toBeGreaterThan(0);
  expect(events).toMatchObject([{ id: 1, type: "payment" }]);
  for (const { progress } of renders) phases.add(progress?.phase);
  expect([...phases]).toEqual(expect.arrayContaining(["detecting", "fetching", "scanning"]));
});

test("has the previewed notes to spend before the scan ends", async () => {
  const height = await pay(keys, 77n);
  const wire = line(OBLIVIOUS);
  const gate = deferred();
  wire.before = () => wire.requests.at(-1)?.path.endsWith("/GetBlockRange") && gate.promise;
  const onPreview = jest.fn();
  const { result, reach } = await mount({ open: wire.open, onPreview });
  await until(() => onPreview.mock.calls.length > 0);
  expect(result.current).toMatchObject({
    status: "syncing",
    detectedThrough: height,
    payments: [{ amount: 77n, isScanned: false }],
    balance: { spendable: 77n, maybeSpent: 0n, isFinal: false },
    progress: { scan: { done: 0 } },
  });
  const preview = result.current.progress?.preview;
  expect(preview?.done).toBeGreaterThan(0);
  expect(preview?.done).toBe(preview?.total);
  expect(await result.current.spendableNotes()).toMatchObject([{ amount: 77n }]);

  const sync = jest.spyOn(wire.wallets[0] as Wallet, "sync");
  await advance(INTERVAL_MS);
  expect(sync).not.toHaveBeenCalled();
  gate.resolve();
  await reach("waiting");
  expect(result.current.balance).toMatchObject({ total: 77n, isFinal: true });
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

test("leaves a digest's gap alone until recover is called, even during a sync", async () => {
  await pay(keys, 1n);
  await pay(keys, 2n);
  const wire = line({ ...OBLIVIOUS, batch: 1 });
  const { result, reach } = await mount({ open: wire.open, scan: 0 });
  await reach("waiting");
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current.gaps).toHaveLength(1);
  expect(result.current.payments.length).toBeLessThan(2);

  const [gate, sent] = [deferred(), wire.requests.length];
  wire.before = () => gate.promise;
  await advance(INTERVAL_MS);
  await until(() => wire.requests.length > sent);
  await act(() => result.current.recover());
  gate.resolve();
  await until(() => result.current.gaps.length === 0);
  await reach("waiting");
  expect(amounts(result.current)).toEqual([1n, 2n]);
});

test("rescan finds what came before the birthday, and repeats no event", async () => {
  const early = await pay(keys, 1n, { carrier: "none" });
  await pay(keys, 2n);
  const wire = line({ birthday: early + 1 });
  const paid: bigint[] = [];
  const { result, reach } = await mount({
    open: wire.open,
    onEvent: (event) => event.type === "payment" && paid.push(event.payment.amount),
  });
  await reach("waiting");
  expect(amounts(result.current)).toEqual([2n]);
  expect(() => result.current.rescan(-1)).toThrow("height must be an integer");

  // It does not wait for a sync that is stuck.
  const sent = wire.requests.length;
  wire.before = () => deferred().promise;
  await advance(INTERVAL_MS);
  await until(() => wire.requests.length > sent);
  wire.before = undefined;
  await act(() => result.current.rescan(early));
  await reach("waiting");
  expect(result.current.balance).toMatchObject({ total: 3n, isFinal: true });
  expect(paid).toEqual([2n, 1n]);
});

test("takes blocks from a second operator, and names it when it is down", async () => {
  await pay(keys, 3n, { carrier: "none" });
  // The detector serves the same calls, so this `fetch` leads the second operator's name to it.
  const lightwalletd = "https://second.invalid";
  const calls: string[] = [];
  let isDown = false;
  const route: Fetch = (url, init) => {
    if (!url.startsWith(lightwalletd)) return fetch(url, init);
    if (isDown) return Promise.reject(new TypeError("Network request failed"));
    calls.push(url.slice(url.lastIndexOf("/") + 1));
    return fetch(url.replace(lightwalletd, DETECTOR), init);
  };
  const { result, reach } = await mount({ open: line({ lightwalletd, fetch: route }).open });
  await reach("waiting");
  expect(result.current.balance).toMatchObject({ total: 3n, isFinal: true });
  expect(calls).toContain("GetBlockRange");

  isDown = true;
  await advance(INTERVAL_MS);
  await reach("failed");
  expect(result.current.error?.code).toBe("lightwalletd_unavailable");
});

test("lists a send, and keeps only its change in the balance", async () => {
  const birthday = (await rpc<number>("getblockcount")) + 1;
  const height = await pay(keys, 5000n, { carrier: "none" });
  const wire = line({ keys: await faucetKeys(), birthday });
  const { result, reach } = await mount({ open: wire.open });
  await reach("waiting");

  // The faucet first mines itself a note of one coin more than the payment.
  const [note, change] = [100_005_000n, 100_000_000n - 10_000n];
  expect(result.current.history).toMatchObject([
    { height: birthday, received: note, spent: 0n },
    { height, received: 0n, spent: note, change, isPending: false },
  ]);
  expect(result.current.balance).toMatchObject({ total: change, isFinal: true });
});

test("finds a payment without a clue, unless scan is 0", async () => {
  const height = await pay(keys, 7n, { carrier: "none" });
  const wire = line(OBLIVIOUS);
  const { result, reach, rerender } = await mount({ open: wire.open });
  await reach("waiting");
  expect(result.current).toMatchObject({ scannedThrough: height, balance: { isFinal: true } });
  expect(amounts(result.current)).toEqual([7n]);

  await rerender({ open: wire.open, scan: 0 });
  const later = await pay(keys, 8n, { carrier: "none" });
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(result.current).toMatchObject({
    detectedThrough: later,
    scannedThrough: height,
    balance: { total: 7n, isFinal: false },
  });

  await rerender({ open: wire.open });
  await advance(INTERVAL_MS);
  await reach("waiting");
  expect(amounts(result.current)).toEqual([7n, 8n]);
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

test("a remount waits for the last wallet to let go of the storage", async () => {
  const wire = line();
  const [gate, taken] = [deferred(), jest.spyOn(wire.storage as Required<WalletStorage>, "lock")];
  const open = async () => {
    const wallet = await wire.open();
    const { close } = wallet;
    return Object.assign(wallet, { close: () => gate.promise.then(close) });
  };
  const first = await mount({ open }, StrictMode);
  await until(() => wire.requests.length > 0);
  await first.unmount();
  const second = await mount({ open }, StrictMode);
  await advance(INTERVAL_MS);
  expect(taken).toHaveBeenCalledTimes(1);

  gate.resolve();
  await second.reach("waiting");
  expect(second.renders.filter(({ error }) => error)).toEqual([]);
});

test("says that the storage is open elsewhere, and opens it once it is free", async () => {
  const wire = line();
  const other = await wire.open();
  const { result, reach } = await mount({ open: wire.open });
  await reach("failed");
  expect(result.current.error).toMatchObject({
    code: "storage_in_use",
    cause: { name: "StorageInUse" },
  });
  await other.close();
  await advance(INTERVAL_MS);
  await reach("waiting");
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
  expect(await result.current.spendableNotes()).toEqual([]);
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

test.each([-1, 1.5, NaN])("refuses a scan of %d outputs", async (scan) => {
  await expect(mount({ open: null, scan })).rejects.toMatchObject({ code: "invalid_argument" });
});

test.each([
  ['did you mean "intervalMs"', { open: null, interval: 5 }],
  ["onEvent must be a function", { open: null, onEvent: true }],
  ["open must be a function", { open: Promise.resolve() }],
])("names a bad argument: %s", async (words, props) => {
  await expect(mount(props as Parameters<typeof mount>[0])).rejects.toThrow(words);
});

test("names an `open` that gives no wallet", async () => {
  const open = () => Promise.resolve(undefined as unknown as Wallet);
  const { result, reach } = await mount({ open });
  await reach("failed");
  expect(result.current.error?.message).toBe("what open gives must be the result of openWallet");
});
