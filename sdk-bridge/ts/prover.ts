/** Proving, which is slow, and which all wallets share. */

import type { Call, SendCore } from "./core.js";
import { requireParameters, type LoadParameters } from "./sapling.js";
import { unlessAborted } from "./timing.js";
import type { ParameterFile, SignedPczt } from "./types.js";

/** How many proofs somebody waits for. */
let wanted = 0;

export class Prover {
  constructor(
    private readonly call: Call<SendCore>,
    private readonly loadParameters: LoadParameters | undefined,
  ) {}

  /** Starts making the proving key. If that fails, a proof says why. */
  prepare(): void {
    this.call((core) => core.prepareProver?.()).catch(() => undefined);
  }

  /** Fails if a proof in Sapling would. */
  requireSapling(): void {
    requireParameters(this.loadParameters);
  }

  /** The outgoing transaction of a signed PCZT. */
  async prove(
    pczt: Uint8Array,
    needs: SignedPczt,
    funds: Uint8Array,
    signal: AbortSignal,
  ): Promise<Uint8Array> {
    const load = async (file: ParameterFile | null): Promise<Uint8Array | undefined> =>
      file ? requireParameters(this.loadParameters)(file, signal) : undefined;
    // The small one first, so that a wrong source fails early.
    const [output, spend] = [await load(needs.outputParameters), await load(needs.spendParameters)];
    const run = <T>(work: (core: SendCore) => T | Promise<T>): Promise<T> =>
      unlessAborted(signal, () => this.call(work));
    let proved: Uint8Array | undefined;
    wanted++;
    try {
      const own = (proved = await run((core) => core.provePczt(pczt, spend, output)));
      return await run((core) => core.extractOutgoing(own, funds));
    } finally {
      proved?.fill(0);
      wanted--;
      if (signal.aborted) this.cancelIfUnwanted();
    }
  }

  private cancelIfUnwanted(): void {
    this.call((core) => {
      if (wanted === 0) core.cancelProof?.();
    }).catch(() => undefined);
  }
}
