/** Signing a PCZT away from its wallet. */

import * as check from "./check.js";
import type { Call, SendCore } from "./core.js";
import { withSeed, type AccountOptions } from "./keys.js";

/**
 * The options of {@link signPczt}.
 *
 * @category Sending
 */
export interface SignOptions extends Omit<AccountOptions, "clueOnly"> {
  /** The account's seed. It is copied at the call, and the copy is wiped. Wipe your own. */
  seed: Uint8Array;
}

const FIELDS: check.Fields<SignOptions> = { seed: true, network: true, account: true };

export async function signPczt(
  call: Call<SendCore>,
  pczt: Uint8Array,
  options: SignOptions,
): Promise<Uint8Array> {
  const { seed, network, account = 0 } = check.fields("options", options, FIELDS);
  check.bytes("pczt", pczt);
  check.text("network", network);
  check.integer("account", account);
  return withSeed(seed, (copy) => call((core) => core.signPczt(pczt, copy, network, account)));
}
