/** BIP 39 recovery phrases. */

import * as check from "./check.js";
import type { Call } from "./core.js";

/**
 * The options of {@link seedFromPhrase}.
 *
 * @category Keys
 */
export interface PhraseOptions {
  /** BIP 39's extra secret. Each one opens another wallet, and most Zcash wallets have none. */
  passphrase?: string;
}

export function seedFromPhrase(
  call: Call,
  phrase: string,
  options: PhraseOptions = {},
): Promise<Uint8Array> {
  return call((core) => {
    const { passphrase = "" } = check.fields("options", options, { passphrase: true });
    return core.seedFromPhrase(check.text("phrase", phrase), check.text("passphrase", passphrase));
  });
}
