// Another process on a state file: node writer.mjs BUNDLE PATH hold|leave|write|stall|cluster
// `write` saves without end, and prints the number of each save that is done.

import cluster from "node:cluster";
import { once } from "node:events";
import { open } from "node:fs/promises";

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
  const { fileStorage, openStorage } = await import(bundle);
  const opened = await openStorage(fileStorage(path)).catch(() => undefined);
  (process.send ?? console.log).call(process, opened ? "opened" : "refused");
  if (task !== "leave") process.stdin.resume();
  if (task === "stall") {
    // Stops for good between writing a draft and giving it the file's name.
    const file = await open(new URL(bundle));
    Object.getPrototypeOf(file).sync = () => new Promise(() => console.log("stalled"));
    await file.close();
    await opened.write(0, stateAfter(0));
  }
  for (let number = 0; task === "write"; number++) {
    const { keep, bytes } = saveNumber(number);
    await opened.write(keep, bytes);
    console.log(number);
  }
}
