/** The core as a native library, reached through JSI. */

import type { Core, NativeKeys, NativeWallet } from "../../sdk-bridge/ts/core.js";
import { OmrError } from "../../sdk-bridge/ts/errors.js";
import bindings, * as rust from "../generated/ts/zcash_omr.js";
import { loadTurboModule } from "../spec/NativeZcashOmr.js";

function nativeWallet(wallet: rust.Wallet): NativeWallet {
  return Object.assign(wallet, { free: wallet.uniffiDestroy.bind(wallet) });
}

function nativeKeys(keys: rust.Keys): NativeKeys {
  return {
    network: () => keys.network(),
    address: (index) => keys.address(index),
    addClueKey: (address) => keys.addClueKey(address),
    openWallet: async (birthday, saved) => nativeWallet(await keys.openWallet(birthday, saved)),
    free: keys.uniffiDestroy.bind(keys),
  };
}

export function loadCore(): Core {
  if (!loadTurboModule()) {
    throw new OmrError(
      "internal",
      "react-native-zcash-omr is not linked into this app: build the app again (Expo Go cannot load it)",
    );
  }
  // Throws if the app holds a library from another release.
  bindings.initialize();
  return {
    ...rust,
    keysFromSeed: async (seed, network, account) =>
      nativeKeys(await rust.keysFromSeed(seed, network, account)),
    keysFromViewingKey: async (text) => nativeKeys(await rust.keysFromViewingKey(text)),
    failure: (thrown) =>
      thrown instanceof Error && rust.Failure.Coded.instanceOf(thrown) ? thrown.inner : undefined,
  };
}
