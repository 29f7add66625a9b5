import * as sdk from "zcash-omr";

import { mainJob } from "./job.mjs";

console.log(JSON.stringify(await mainJob(sdk, JSON.parse(process.env.ORDER))));
