// What every binding must do. Each case takes `sdk`, a `fetch` that reaches loopback, and the real
// servers of `startConformanceServices`. Run the cases in order, one at a time.

import { directory } from "./directory.mjs";
import { events } from "./events.mjs";
import { offline } from "./offline.mjs";
import { operators } from "./operators.mjs";
import { preview } from "./preview.mjs";
import { saving } from "./saving.mjs";
import { syncing } from "./syncing.mjs";
import { transport } from "./transport.mjs";

export { LISTED } from "./directory.mjs";
export const cases = Object.entries({
  ...offline,
  ...syncing,
  ...events,
  ...saving,
  ...operators,
  ...transport,
  ...directory,
  // Last, since it leaves a long chain.
  ...preview,
});
