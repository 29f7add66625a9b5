const sdk = require("zcash-omr");

import("./job.mjs")
  .then(({ mainJob }) => mainJob(sdk, JSON.parse(process.env.ORDER)))
  .then((report) => console.log(JSON.stringify(report)));
