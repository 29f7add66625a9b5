// What every binding must do. Each case takes `sdk`, a `fetch` that reaches loopback, and the real
// servers of `startConformanceServices`. Run the cases in order, one at a time.

import { badArguments } from "./arguments.mjs";
import { birthdays } from "./birthdays.mjs";
import { confirming } from "./confirming.mjs";
import { directory } from "./directory.mjs";
import { events } from "./events.mjs";
import { interrupted } from "./interrupted.mjs";
import { offline } from "./offline.mjs";
import { operators } from "./operators.mjs";
import { preview } from "./preview.mjs";
import { proposing } from "./proposing.mjs";
import { receiving } from "./receiving.mjs";
import { saving } from "./saving.mjs";
import { sending } from "./sending.mjs";
import { syncing } from "./syncing.mjs";
import { transport } from "./transport.mjs";
import { watching } from "./watching.mjs";

export { LISTED } from "./directory.mjs";
export const cases = Object.entries({
  ...offline,
  ...badArguments,
  // Early, since a wallet that is born now scans all of a young chain.
  ...birthdays,
  ...syncing,
  ...receiving,
  ...confirming,
  ...watching,
  ...events,
  ...saving,
  ...operators,
  ...transport,
  ...directory,
  ...proposing,
  // Last, since it leaves a long chain.
  ...preview,
});

/** Those that make proofs, which take seconds natively and most of a minute each in WebAssembly. */
export const provingCases = Object.entries({ ...sending, ...interrupted });
