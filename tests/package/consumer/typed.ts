import { attachClues, deriveKeys, OmrError, openWallet, parsePayment, paymentUri } from "zcash-omr";
import { configureWorkers, seedFromPhrase } from "zcash-omr";
import type { Proposal, Wallet, WorkerLike } from "zcash-omr";
import type { ErrorCode, Keys, Payment, WalletOptions, WalletStorage } from "zcash-omr";
import { lookUpNames } from "zcash-omr/directory";
import { fileStorage } from "zcash-omr/node";
import { openVault } from "zcash-omr/vault";

export async function receive(seed: Uint8Array, detector: string): Promise<Payment[] | ErrorCode> {
  try {
    const keys = await deriveKeys(seed, { network: "test" });
    const storage = fileStorage("wallet.state");
    const wallet = await openWallet({ keys, birthday: 1, detector, fetch, storage });
    return (await wallet.sync({ signal: AbortSignal.timeout(1000) })).payments;
  } catch (error) {
    if (error instanceof OmrError) return error.code;
    throw error;
  }
}

export async function unknownMemos(
  options: WalletOptions,
  lightwalletd: string,
): Promise<Payment[]> {
  // An app's own storage needs no more than this.
  const storage: WalletStorage = { load: async () => undefined, save: async () => undefined };
  const wallet = await openWallet({ ...options, lightwalletd, trustDetector: false, storage });
  await wallet.rescan(wallet.birthday ?? 1);
  const { events } = await wallet.sync();
  return events.flatMap((event) => (event.type === "note" ? [event.payment] : []));
}

export async function send(keys: Keys, text: string, pczt: Uint8Array): Promise<Uint8Array> {
  const recipients = (await parsePayment(text)).payments.map(({ address }) => address);
  return attachClues(await keys.tagChange(pczt), recipients, { carrier: "shielded" });
}

export async function pay(wallet: Wallet, phrase: string, text: string): Promise<string> {
  const proposal: Proposal = await wallet.propose(text);
  if (proposal.fee > 100_000n) throw new Error("the fee is too high");
  return (await wallet.send(proposal, { seed: await seedFromPhrase(phrase) })).txid;
}

export function useServedWorker(start: () => WorkerLike): void {
  configureWorkers(start);
}

export async function remember(seed: Uint8Array, detector: string, name: string): Promise<void> {
  const [address] = await lookUpNames([name], { detector, network: "test" });
  const vault = await openVault(seed, { detector, network: "test" });
  if (address) await vault.put(name, new TextEncoder().encode(address));
}

// @ts-expect-error: an amount is a bigint, which shows that the types are not `any`.
export const mistaken = paymentUri({ address: "", amount: 1 });
