/** The core as a native library, reached through JSI. */

import type {
  Core,
  DirectoryCore,
  KeylessCore,
  NativeKeys,
  SendCore,
} from "../../sdk-bridge/ts/core.js";
import { OmrError } from "../../sdk-bridge/ts/errors.js";
import bindings, * as rust from "../generated/ts/zcash_omr.js";
import { loadTurboModule } from "../spec/NativeZcashOmr.js";

function withFree<T extends { uniffiDestroy(): void }>(object: T): T & { free(): void } {
  return Object.assign(object, { free: object.uniffiDestroy.bind(object) });
}

function nativeKeys(keys: rust.Keys): NativeKeys {
  return {
    network: () => keys.network(),
    address: (index) => keys.address(index),
    findIndex: (start) => keys.findIndex(start),
    viewingKey: (kind) => keys.viewingKey(kind),
    addClueKey: (address) => keys.addClueKey(address),
    tagChange: (pczt) => keys.tagChange(pczt),
    openWallet: async (settings, saved) => withFree(await keys.openWallet(settings, saved)),
    free: keys.uniffiDestroy.bind(keys),
  };
}

type Library = Core & DirectoryCore & KeylessCore & SendCore;

let core: Library | undefined;

/** One library holds every core, and is installed once. */
export function loadCore(): Library {
  return (core ??= install());
}

export const loadDirectoryCore = loadCore;
export const loadKeylessCore = loadCore;
export const loadSendCore = loadCore;

function install(): Library {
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
    keysFromSeed: async (...args) => nativeKeys(await rust.keysFromSeed(...args)),
    keysFromViewingKey: async (...args) => nativeKeys(await rust.keysFromViewingKey(...args)),
    startLookUp: async (order) => withFree(await rust.startLookUp(order)),
    failure: (thrown) =>
      thrown instanceof Error && rust.Failure.Coded.instanceOf(thrown) ? thrown.inner : undefined,
  };
}
