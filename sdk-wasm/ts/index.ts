/**
 * The wallet. Start with {@link deriveKeys} and {@link openWallet}, and then read {@link Wallet}.
 *
 * `react-native-zcash-omr` exports all of this too, but for {@link indexedDbStorage} and the
 * workers.
 *
 * @module zcash-omr
 */

export * from "../../sdk-bridge/ts/api.js";
export { indexedDbStorage } from "./indexed-db.js";
export { configureWorkers, type WorkerLike } from "./worker/spawn.js";
