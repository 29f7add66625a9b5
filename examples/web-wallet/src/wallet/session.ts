/** An open wallet, which keeps up with the chain and shows itself as signals. */

import { signal, type Signal } from "@preact/signals";
import {
  indexedDbStorage,
  OmrError,
  openWallet,
  type Keys,
  type PayInput,
  type Progress,
  type Proposal,
  type ProposeOptions,
  type SendOptions,
  type SendResult,
  type Wallet,
} from "zcash-omr";
import { lookUpNames } from "zcash-omr/directory";
import { formatZec } from "../format";
import { askFaucet } from "./faucet";
import { updateProfile, type Profile } from "./profile";
import { unseal, withSeed } from "./secret";
import { usualServers, type Servers } from "./servers";
import { recordingFetch, watchDetector } from "./traffic";

export type Ledger = Pick<
  Wallet,
  "balance" | "history" | "payments" | "gaps" | "detectedThrough" | "scannedThrough" | "birthday"
>;

export const FAUCET_AMOUNT = 100_000_000n;
/** The demo chain mines on demand, so its users would not wait for the SDK's usual 25 seconds. */
const DEMO_INTERVAL_MS = 2000;
/** The next tick tries again anyway, and the user should hear of a fault before that. */
const RETRIES = 1;
/** Other wallets may take an address's index from the clock. This app counts up from 0. */
const MAX_OWN_INDEX = 1_000_000n;

export function serversOf({ servers, network }: Profile): Servers {
  return servers ?? usualServers(network);
}

export class Session {
  readonly profile: Signal<Profile>;
  readonly ledger: Signal<Ledger>;
  /** Of the sync under way. */
  readonly progress = signal<Progress | undefined>(undefined);
  /** Of the last sync, if it failed. */
  readonly failure = signal<unknown>(undefined);
  readonly hasSynced = signal(false);
  readonly wasReorganised = signal(false);
  /** Whether the page last closed in the middle of a send. */
  readonly wasInterrupted: Signal<boolean>;
  readonly servers: Servers;

  static async open(profile: Profile, keys: Keys): Promise<Session> {
    const servers = serversOf(profile);
    watchDetector(servers.detector);
    const wallet = await openWallet({
      keys,
      birthday: profile.birthday,
      detector: servers.detector,
      lightwalletd: servers.lightwalletd || undefined,
      saplingParameters: servers.saplingParameters || undefined,
      storage: indexedDbStorage(profile.storage),
      fetch: recordingFetch,
      retries: RETRIES,
      // Only a long range has a preview by default. The demo shows one in every sync.
      downloadThreshold: profile.network === "regtest" ? 0 : undefined,
    });
    return new Session(profile, keys, wallet);
  }

  private constructor(
    profile: Profile,
    readonly keys: Keys,
    readonly wallet: Wallet,
  ) {
    this.profile = signal(profile);
    this.servers = serversOf(profile);
    this.ledger = signal(this.read());
    this.wasInterrupted = signal(profile.isSending);

    wallet.subscribe((event) => {
      // Most reorgs touch none of the wallet's payments, and are not worth a word.
      if (event.type === "reorg" && event.dropped.length > 0) this.wasReorganised.value = true;
    });
    // Closing the wallet stops this.
    wallet.watch({
      intervalMs: profile.network === "regtest" ? DEMO_INTERVAL_MS : undefined,
      onUpdate: () => this.refresh(),
      onProgress: (progress) => (this.progress.value = progress),
      onSync: () => this.endSync(undefined),
      onError: (error) => this.endSync(error),
    });
  }

  async propose(inputs: PayInput[], options?: ProposeOptions): Promise<Proposal> {
    try {
      return await this.wallet.propose(inputs, options);
    } catch (cause) {
      const { balance } = this.wallet;
      if (!balance || !(cause instanceof OmrError) || cause.code !== "insufficient_funds")
        throw cause;
      // The SDK's message counts in zatoshis.
      const waiting = balance.total - balance.spendable;
      const later = waiting > 0n ? ` Another ${formatZec(waiting)} ZEC is not spendable yet.` : "";
      const spendable = formatZec(balance.spendable);
      throw new Error(`Your ${spendable} ZEC does not cover this and its fee.${later}`, { cause });
    } finally {
      this.refresh();
    }
  }

  /** Asks for the password, since the session holds only viewing keys. */
  async send(
    proposal: Proposal,
    password: string,
    options: Omit<SendOptions, "seed">,
  ): Promise<SendResult> {
    const secret = await unseal(this.profile.value.sealed, password);
    await this.update(() => ({ isSending: true }));
    try {
      return await withSeed(secret, (seed) => this.wallet.send(proposal, { seed, ...options }));
    } finally {
      this.refresh();
      // A payment that went must not be reported as failed because of this.
      await this.forgetInterruption().catch(() => undefined);
    }
  }

  async forgetInterruption(): Promise<void> {
    this.wasInterrupted.value = false;
    await this.update(() => ({ isSending: false }));
  }

  /** Moves on to an address with every receiver that was never shown here, nor paid before a restore. */
  async nextAddress(): Promise<void> {
    const lastPaid = this.wallet.payments
      .filter(({ addressIndex }) => addressIndex < MAX_OWN_INDEX)
      .reduce((last, { addressIndex }) => Math.max(last, Number(addressIndex)), 0);
    const start = Math.max(this.profile.value.addressIndex, lastPaid) + 1;
    const { index } = await this.keys.findAddress(start);
    await this.update(() => ({ addressIndex: Number(index) }));
  }

  async update(change: (stored: Profile) => Partial<Profile>): Promise<void> {
    this.profile.value = await updateProfile(change);
  }

  /** A name's address, if the detector's directory lists it. */
  async lookUp(name: string): Promise<string | undefined> {
    const [address] = await lookUpNames([name], {
      detector: this.servers.detector,
      network: this.keys.network,
      fetch: recordingFetch,
      retries: RETRIES,
    });
    return address ?? undefined;
  }

  async askFaucet(): Promise<void> {
    const address = await this.keys.address(this.profile.value.addressIndex);
    await askFaucet(this.servers.faucet, address, FAUCET_AMOUNT);
  }

  /** Downloads a gap's memos. The detector sees which blocks those are, so the user must ask. */
  async recoverMemos(): Promise<void> {
    await this.wallet.sync({ recover: true, onUpdate: () => this.refresh() });
  }

  private endSync(failure: unknown): void {
    this.refresh();
    this.progress.value = undefined;
    this.failure.value = failure;
    if (!failure) this.hasSynced.value = true;
  }

  private refresh(): void {
    const before = this.ledger.value;
    const now = (this.ledger.value = this.read());
    // A long sync that is getting on has shown that the last failure is over.
    if (
      now.detectedThrough !== before.detectedThrough ||
      now.scannedThrough !== before.scannedThrough
    ) {
      this.failure.value = undefined;
    }
    // The sync that a proposal starts reports its progress, but not its end.
    if (!this.wallet.isSyncing) this.progress.value = undefined;
  }

  private read(): Ledger {
    const { balance, history, payments, gaps, detectedThrough, scannedThrough, birthday } =
      this.wallet;
    return { balance, history, payments, gaps, detectedThrough, scannedThrough, birthday };
  }
}
