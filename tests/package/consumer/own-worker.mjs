// A worker of the app's own, in which the package starts its workers.

import * as sdk from "zcash-omr";

import { mainJob } from "./job.mjs";

self.onmessage = ({ data }) =>
  mainJob(sdk, data).then(
    (report) => self.postMessage({ report }),
    (error) => self.postMessage({ error: error.stack }),
  );
