/** Sending through the hooks. Nothing here is proved: the JSI and browser tests do that. */

import { randomBytes } from "node:crypto";

import { expect, jest, test } from "@jest/globals";
import { act, renderHook } from "@testing-library/react-native";
import { configureWorkers, deriveKeys, OmrError } from "zcash-omr";
import type { SendOptions, SendResult, Wallet } from "zcash-omr";

import { useSend, useWallet } from "../../ts/react/index.js";
import { app, keys, line, mount } from "./mount.js";
import { deferred, newKeys, pay, until } from "./support.js";

// In a worker, a proposal would start making a proving key that no test here uses.
configureWorkers(false);

const RECEIPT: SendResult = { txid: "ab".repeat(32), isBroadcast: true };

/** Both hooks on an account with 100,000 zatoshis, and a proposal of 30,000 that is ready. */
async function ready() {
  const seed = Uint8Array.from(randomBytes(32));
  const own = await deriveKeys(seed, { network: "regtest" });
  const wire = line({ keys: own, birthday: await pay(own, 100_000n) });
  const hook = await renderHook(
    ({ open }: { open: () => Promise<Wallet> }) => {
      const wallet = useWallet(open);
      return { wallet, ...useSend(wallet) };
    },
    { initialProps: { open: wire.open } },
  );
  const address = await keys.address();
  // The wallet is still opening.
  await act(() => hook.result.current.propose({ address, amount: 30_000n }));
  expect(hook.result.current).toMatchObject({ status: "ready", error: null });
  return { ...hook, seed, address, wallet: wire.wallets[0] as Wallet };
}

/** Replaces the wallet's `send` with one that the test ends. */
function holdSend(wallet: Wallet) {
  const gate = deferred();
  const send = jest.spyOn(wallet, "send").mockImplementation(async (_, { onProgress }) => {
    onProgress?.({ step: "proving" });
    await gate.promise;
    return RECEIPT;
  });
  return { send, finish: gate.resolve, options: () => send.mock.calls[0]?.[1] as SendOptions };
}

test("shows the last proposal asked for, and names what cannot be paid", async () => {
  const { result, address } = await ready();
  expect(result.current.proposal).toMatchObject({ amount: 30_000n, clues: 1 });
  expect(result.current.wallet.balance?.spendable).toBe(100_000n);

  const { propose } = result.current;
  await act(() => Promise.all([1n, 2n].map((amount) => propose({ address, amount }))));
  expect(result.current).toMatchObject({ status: "ready", proposal: { amount: 2n }, error: null });

  await act(() => propose({ address, amount: 100_000n }));
  expect(result.current).toMatchObject({ status: "idle", proposal: null });
  expect(result.current.error?.code).toBe("insufficient_funds");

  await act(async () => {
    const cancelled = propose({ address, amount: 3n });
    result.current.cancel();
    await cancelled;
  });
  expect(result.current).toMatchObject({ status: "idle", proposal: null, error: null });
});

test("a wrong seed, or a cancel before the proof, keeps the proposal and spends nothing", async () => {
  const { result, seed } = await ready();
  await act(() => result.current.confirm({ seed: new Uint8Array(32).fill(1) }));
  expect(result.current).toMatchObject({ status: "ready", error: { code: "invalid_key" } });

  await act(async () => {
    const sending = result.current.confirm({ seed });
    result.current.cancel();
    await sending;
  });
  expect(result.current).toMatchObject({ status: "ready", step: null, error: null });
  expect(result.current.wallet.history).toHaveLength(1);
  expect(result.current.wallet.balance?.spendable).toBe(100_000n);
});

test("a second tap, a new proposal and the background leave a send alone", async () => {
  const { result, seed, address, wallet } = await ready();
  const { send, finish, options } = holdSend(wallet);
  const { confirm, propose, proposal } = result.current;
  await act(() => {
    void confirm({ seed });
    // So the wallet has its copy of the seed, and the app may wipe its own.
    expect(send).toHaveBeenCalled();
    void confirm({ seed });
  });
  await until(() => result.current.step === "proving");
  await act(() => propose({ address, amount: 1n }));
  await app.become("background");
  expect(options().signal?.aborted).toBe(false);

  finish();
  await until(() => result.current.status === "sent");
  await act(() => confirm({ seed }));
  expect(result.current).toMatchObject({ status: "sent", proposal, result: RECEIPT, step: null });
  expect(send).toHaveBeenCalledTimes(1);
});

test("a cancel that comes too late gives the receipt, and each step shows the wallet", async () => {
  const { result, seed, wallet } = await ready();
  await until(() => result.current.wallet.status === "waiting");
  const { finish, options } = holdSend(wallet);
  await act(() => void result.current.confirm({ seed }));
  await until(() => result.current.step === "proving");
  await act(() => result.current.cancel());
  expect([result.current.status, options().signal?.aborted]).toEqual(["sending", true]);

  const history = [...wallet.history];
  jest.spyOn(wallet, "history", "get").mockReturnValue(history);
  await act(() => options().onProgress?.({ step: "broadcasting" }));
  expect(result.current.wallet.history).toBe(history);
  finish();
  await until(() => result.current.status === "sent");
});

test("an outdated proposal cannot be confirmed again", async () => {
  const { result, seed, wallet } = await ready();
  jest.spyOn(wallet, "send").mockRejectedValue(new OmrError("proposal_outdated", "the fee rose"));
  await act(() => result.current.confirm({ seed }));
  expect(result.current).toMatchObject({ status: "idle", error: { code: "proposal_outdated" } });
});

test("neither a proposal nor a kept call carries over to the next account", async () => {
  const { result, rerender, address } = await ready();
  const { propose } = result.current.wallet;
  await rerender({ open: line({ keys: await newKeys() }).open });
  await until(() => result.current.wallet.status === "waiting");
  expect(result.current).toMatchObject({ status: "idle", proposal: null });
  await expect(propose({ address, amount: 1n })).rejects.toMatchObject({ code: "disposed" });
});

test("close frees the storage, and the wallet stays closed", async () => {
  const wire = line({ birthday: "now" });
  const { result, reach } = await mount({ open: wire.open });
  await reach("waiting");
  expect(result.current.birthday).toBeGreaterThan(0);
  await act(() => result.current.close());
  await (await wire.open()).close();

  const sent = wire.requests.length;
  await app.become("background");
  await app.become("active");
  expect(result.current).toMatchObject({ status: "closed", birthday: null });
  expect([wire.requests.length, jest.getTimerCount()]).toEqual([sent, 0]);
  await expect(result.current.propose("")).rejects.toMatchObject({ code: "disposed" });
});
