// What every binding must do. Each case takes `{ sdk, fetch, rpcUrl, detectorUrl }`, where `fetch`
// reaches a real demo chain, and a detector whose directory is `LISTED`. Run the cases in order, one at a time.

import { directory } from "./directory.mjs";
import { offline } from "./offline.mjs";
import { syncing } from "./syncing.mjs";

export { LISTED } from "./directory.mjs";
export const cases = Object.entries({ ...offline, ...syncing, ...directory });
