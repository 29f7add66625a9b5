import * as sdk from "zcash-omr";

import { mainJob } from "./job.mjs";

globalThis.runJob = (order) => mainJob(sdk, order);

globalThis.runJobWithServedWorker = (order) => {
  sdk.configureWorkers(() => new Worker("/omr-worker.js"));
  return mainJob(sdk, order);
};

globalThis.runJobInWorker = (order) =>
  new Promise((resolve, reject) => {
    const worker = new Worker(new URL("./own-worker.mjs", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => (data.report ? resolve(data.report) : reject(data.error));
    worker.onerror = reject;
    worker.postMessage(order);
  });

globalThis.parse = async () => {
  const { payments } = await sdk.parsePayment(
    "zcash:tmEZhbWHTpdKMw5it8YDspUXSMGQyFwovpU?amount=1.5",
  );
  return { amount: String(payments[0].amount) };
};
