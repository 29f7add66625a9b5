// The demo chain and a detector that follows it: the real binaries, on loopback.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const BIN = process.env.BIN ?? fileURLToPath(new URL("../../target/release", import.meta.url));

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

/** `directory` maps names to addresses. */
export async function startServices({ detectorArgs = [], directory } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-"));
  const children = [];
  async function stop() {
    for (const { child, exited } of children) {
      child.kill();
      await exited;
    }
    await rm(folder, { recursive: true, force: true });
  }
  try {
    const rpcUrl = await serve(children, "demo-chain", ["serve"]);
    const source = [
      "--network",
      "regtest",
      "--data-dir",
      folder,
      "--rpc-url",
      rpcUrl,
      "--poll-ms",
      "20",
    ];
    const detectorUrl = await serve(children, "omr-detector", [
      "serve",
      ...source,
      ...detectorArgs,
    ]);
    if (directory) {
      const file = join(folder, "names.json");
      await writeFile(file, JSON.stringify(directory));
      execFileSync(join(BIN, "omr-detector"), ["directory", "import", file, "--data-dir", folder]);
    }
    return { rpcUrl, detectorUrl, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
