// Another process on a state file: node writer.mjs BUNDLE PATH hold|leave|write|stall|overfill|cluster
// `write` saves without end, and prints the number of each save that is done.

import cluster from "node:cluster";
import { once } from "node:events";
import fs from "node:fs";

import { stateAfter, saveNumber } from "./saves.mjs";

const [bundle, path, task] = process.argv.slice(2);

if (task === "cluster" && cluster.isPrimary) {
  const workers = [cluster.fork(), cluster.fork()];
  const answers = await Promise.all(workers.map((worker) => once(worker, "message")));
  console.log(
    answers
      .map(([answer]) => answer)
      .sort()
      .join(" "),
  );
  for (const worker of workers) worker.kill();
} else {
  // Stops for good between writing a draft and giving it the file's name.
  if (task === "stall") fs.fsync = () => console.log("stalled");
  const { fileStorage, openStorage } = await import(bundle);
  const opened = await openStorage(fileStorage(path)).catch(() => undefined);
  (process.send ?? console.log).call(process, opened ? "opened" : "refused");
  if (task !== "leave" && task !== "overfill") process.stdin.resume();
  if (task === "stall") await opened.write(0, stateAfter(0));
  if (task === "overfill")
    console.log(await opened.write(0, stateAfter(0)).catch((error) => error.message));
  for (let number = 0; task === "write"; number++) {
    const { keep, bytes } = saveNumber(number);
    await opened.write(keep, bytes);
    console.log(number);
  }
}
