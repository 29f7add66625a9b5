// What every binding must do. Each case takes `{ sdk, fetch, rpcUrl, detectorUrl }`, where `fetch`
// reaches a real demo chain and detector. Run the cases in order, one at a time.

import { offline } from "./offline.mjs";
import { syncing } from "./syncing.mjs";

export const cases = Object.entries({ ...offline, ...syncing });
