// Demo chains and detectors that follow them: the real binaries, on loopback.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { LISTED } from "../conformance/directory.mjs";

const GOLDEN = fileURLToPath(new URL("../golden/1", import.meta.url));
/** The folder of the built programs. */
export const BIN = process.env.BIN ?? fileURLToPath(new URL("../../target/debug", import.meta.url));

/** Where a demo chain serves Sapling's parameters. */
const saplingAt = (rpcUrl) => `${rpcUrl}/sapling`;

async function serve(children, name, args) {
  const env = { RUST_LOG: "error", ...process.env };
  const child = spawn(join(BIN, name), [...args, "--listen", "127.0.0.1:0"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child, "spawn");
  children.unshift({ child, exited: once(child, "exit") });
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line);
    if (url) return url[0];
  }
  throw new Error(`${name} stopped before it listened`);
}

/** Runs `start`, whose servers last until the `stop` that is added to its result. */
async function withServers(start) {
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-"));
  const children = [];
  async function stop() {
    for (const { child, exited } of children) {
      child.kill();
      await exited;
    }
    await rm(folder, { recursive: true, force: true });
  }
  const chain = (args = []) => serve(children, "demo-chain", ["serve", ...args]);
  /** Each `name` has a data folder of its own. `directory` maps names to addresses. */
  async function detector(name, args, directory) {
    const data = ["--data-dir", join(folder, name)];
    const common = ["serve", "--network", "regtest", "--poll-ms", "20", ...data];
    const url = await serve(children, "omr-detector", [...common, ...args]);
    if (directory) {
      const file = join(folder, "names.json");
      await writeFile(file, JSON.stringify(directory));
      execFileSync(join(BIN, "omr-detector"), ["directory", "import", file, ...data]);
    }
    return url;
  }
  try {
    return { ...(await start({ chain, detector })), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** One chain and its detector, and if asked a `second` operator's at `secondUrl`. */
export function startServices({ chainArgs, detectorArgs = [], directory, second = false } = {}) {
  return withServers(async ({ chain, detector }) => {
    const rpcUrl = await chain(chainArgs);
    const args = ["--rpc-url", rpcUrl, ...detectorArgs];
    const detectorUrl = await detector("first", args, directory);
    return {
      rpcUrl,
      saplingUrl: saplingAt(rpcUrl),
      detectorUrl,
      ...(second && { secondUrl: await detector("second", args) }),
    };
  });
}

/** What the conformance suite's cases take, but for `sdk` and `fetch`. It can be written as JSON. */
export function startConformanceServices() {
  return withServers(async ({ chain, detector }) => {
    const [rpcUrl, unrelatedRpcUrl] = [await chain(), await chain()];
    const goldenChain = [
      "--blocks-dir",
      join(GOLDEN, "blocks"),
      "--tree-state",
      join(GOLDEN, "tree-state.json"),
    ];
    return {
      rpcUrl,
      saplingUrl: saplingAt(rpcUrl),
      detectorUrl: await detector("first", ["--rpc-url", rpcUrl], LISTED),
      secondUrl: await detector("second", ["--rpc-url", rpcUrl]),
      unrelated: {
        rpcUrl: unrelatedRpcUrl,
        detectorUrl: await detector("unrelated", ["--rpc-url", unrelatedRpcUrl]),
      },
      format1: {
        state: await readFile(join(GOLDEN, "wallet.state"), "hex"),
        detectorUrl: await detector("golden", goldenChain),
      },
    };
  });
}
