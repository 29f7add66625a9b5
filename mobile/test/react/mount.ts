/** `useWallet`, mounted on a new account for each test. */

import { afterEach, beforeEach, jest } from "@jest/globals";
import { act, renderHook } from "@testing-library/react-native";
import type { StrictMode } from "react";
import { memoryStorage, openWallet } from "zcash-omr";
import type { Fetch, Keys, Wallet, WalletOptions } from "zcash-omr";

import { useWallet, type UseWalletOptions, type WalletHandle } from "../../ts/react/index.js";
import { controlAppState, DETECTOR, newKeys, until } from "./support.js";

export const INTERVAL_MS = 25_000;

/** Even a short range is previewed and fetched privately, which costs the detector seconds. */
export const OBLIVIOUS = { downloadThreshold: 0 };

export let app: ReturnType<typeof controlAppState>;
export let keys: Keys;

beforeEach(async () => {
  // Only the schedule's clock is moved by hand.
  jest.useFakeTimers({
    doNotFake: [
      ...(["Date", "hrtime", "nextTick", "queueMicrotask"] as const),
      ...(["setImmediate", "clearImmediate", "setTimeout", "clearTimeout"] as const),
    ],
  });
  app = controlAppState("active");
  keys = await newKeys();
});

afterEach(() => {
  jest.useRealTimers();
});

export const advance = (ms: number) => act(() => jest.advanceTimersByTime(ms));

/** A wallet's way to the real detector, which a test can watch, hold up or cut. */
export function line(options: Partial<WalletOptions> = {}) {
  const storage = memoryStorage();
  const tap: Fetch = async (url, init) => {
    self.requests.push({ path: new URL(url).pathname, signal: init.signal });
    await self.before?.(init.method);
    return fetch(url, init);
  };
  const self = {
    storage,
    requests: [] as { path: string; signal: AbortSignal }[],
    before: undefined as ((method: string) => unknown) | undefined,
    wallets: [] as Wallet[],
    async open() {
      const defaults = { birthday: 1, detector: DETECTOR, retries: 0 };
      const wallet = await openWallet({
        ...defaults,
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

export async function mount(initialProps: Props, wrapper?: typeof StrictMode) {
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

export const amounts = ({ payments }: WalletHandle) => payments.map((payment) => payment.amount);
