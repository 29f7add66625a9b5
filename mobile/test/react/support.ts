/** Real keys, a real chain and a real detector, and the phone's app state. */

import { randomBytes } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";

import { jest } from "@jest/globals";
import { act } from "@testing-library/react-native";
import { AppState, type AppStateStatus } from "react-native";
import { attachClues, deriveKeys, paymentUri, type Keys } from "zcash-omr";

export const DETECTOR = process.env.DEMO_DETECTOR as string;

export function newKeys(): Promise<Keys> {
  return deriveKeys(Uint8Array.from(randomBytes(32)), { network: "regtest" });
}

/** The keys of the demo chain's faucet, whose seed is public. Every `pay` is a send of theirs. */
export function faucetKeys(): Promise<Keys> {
  const seed = Uint8Array.from(Buffer.from("zcash-omr demo chain faucet seed"));
  return deriveKeys(seed, { network: "regtest" });
}

export async function rpc<T>(method: string, ...params: unknown[]): Promise<T> {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await fetch(process.env.DEMO_CHAIN as string, { method: "POST", body });
  const { result, error } = (await response.json()) as { result: T; error?: { message: string } };
  if (error) throw new Error(error.message);
  return result;
}

/** Lets React and the network run until `condition` holds. */
export async function until(condition: () => unknown): Promise<void> {
  do await act(() => pause(5));
  while (!(await condition()));
}

/** Pays with no proof, and gives the height once the detector has the block. */
export async function pay(
  keys: Keys,
  amount: bigint,
  { memo, carrier = "shielded" }: { memo?: string; carrier?: "shielded" | "none" } = {},
): Promise<number> {
  const address = await keys.address();
  const uri = await paymentUri({ address, amount, memo });
  const draft = await rpc<{ pczt: string }>("demo_draft", { uri, carrier });
  const bare = Buffer.from(draft.pczt, "hex");
  const pczt = carrier === "none" ? bare : await attachClues(bare, [address], { carrier });
  const mined = await rpc<{ height: number }>(
    "demo_sendUnproved",
    Buffer.from(pczt).toString("hex"),
  );
  await until(async () => (await indexedHeight()) >= mined.height);
  return mined.height;
}

async function indexedHeight(): Promise<number> {
  const status = (await (await fetch(`${DETECTOR}/v1/status`)).json()) as { tip_height: number };
  return status.tip_height;
}

/** Plays the operating system's part in `AppState`, which React Native's preset leaves silent. */
export function controlAppState(initial: AppStateStatus) {
  const listeners = new Set<(state: AppStateStatus) => void>();
  AppState.currentState = initial;
  jest.mocked(AppState.addEventListener).mockImplementation((_type, listener) => {
    listeners.add(listener);
    return { remove: () => listeners.delete(listener) };
  });
  return {
    listeners,
    become: (state: AppStateStatus) =>
      act(() => {
        AppState.currentState = state;
        for (const listener of listeners) listener(state);
      }),
  };
}

export function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => undefined;
  return { promise: new Promise<void>((fulfil) => (resolve = fulfil)), resolve };
}
