import * as sdk from "zcash-omr";

import { mainJob } from "./job.mjs";

globalThis.runJob = (order) => mainJob(sdk, order);
