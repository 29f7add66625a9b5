export * from "../../sdk-bridge/ts/api.js";
export { indexedDbStorage } from "./indexed-db.js";
export { configureWorkers, type WorkerLike } from "./worker/spawn.js";
