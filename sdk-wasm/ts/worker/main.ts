/** The script that every worker runs. It is told which module to load, and gets its code. */

import { isBytes } from "../../../sdk-bridge/ts/check.js";
import { OmrError } from "../../../sdk-bridge/ts/errors.js";
import * as send from "../../generated/send.js";
import * as wallet from "../../generated/wallet.js";
import { Instance } from "./instance.js";
import { buffersIn, type FromWorker, type Reply, type Request } from "./messages.js";
import { nodeThreads } from "./node-threads.js";

/** After this long, the memory that sending takes is worth more than the seconds that a new key costs. */
const IDLE_MS = 5 * 60_000;

const port = (nodeThreads()?.parentPort ?? globalThis) as unknown as MessagePort;
let instance: Instance | undefined;
let canEnd = false;
let idleTimer: ReturnType<typeof setTimeout> | undefined;

function post(message: FromWorker, transfer: ArrayBuffer[] = []): void {
  port.postMessage(message, transfer);
}

async function answer(request: Request): Promise<Reply> {
  if (request.type === "load") {
    canEnd = request.role !== "wallet";
    instance = await Instance.load(request.role === "wallet" ? wallet : send, request.code);
    return { type: "value", value: undefined };
  }
  try {
    if (!instance) throw new Error("no module is loaded");
    return instance.call(request);
  } finally {
    for (const bytes of request.args.filter(isBytes)) bytes.fill(0);
  }
}

async function serve(request: Request): Promise<void> {
  clearTimeout(idleTimer);
  const reply = await answer(request).catch((thrown: unknown): Reply =>
    thrown instanceof OmrError
      ? { type: "failure", code: thrown.code, message: thrown.message }
      : { type: "fault", message: String(thrown) },
  );
  post({ type: "reply", reply }, buffersIn(reply.type === "value" ? [reply.value] : []));
  if (canEnd) idleTimer = setTimeout(post, IDLE_MS, { type: "idle" });
}

let queue = Promise.resolve();
port.onmessage = ({ data }: MessageEvent<Request>) => {
  queue = queue.then(() => serve(data));
};
post({ type: "started", build: BUILD_ID });
