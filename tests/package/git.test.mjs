// The README's commands for installing from a git URL, on this repository's HEAD.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { catchUp, rpc } from "../conformance/chain.mjs";
import { checkJob, inNode } from "./order.mjs";
import { emptyProject } from "./project.mjs";
import { ROOT, run } from "./run.mjs";

const REPOSITORY = pathToFileURL(resolve(ROOT)).href;
const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
/** Apart from the checkout's own builds, which a clone's would replace, and kept between runs. */
const BUILDS = join(TARGET, "from-git");

/** Starts from the checkout's WASM build, so that only this repository's crates are compiled. */
async function wasmTarget() {
  const target = join(BUILDS, "wasm");
  if (existsSync(target)) return target;
  await mkdir(target, { recursive: true });
  for (const name of ["small", "wasm32-unknown-unknown"]) {
    // Cargo goes by modification times, which this keeps exactly.
    if (existsSync(join(TARGET, name))) await run(["cp", "-pR", name, target], TARGET);
  }
  return target;
}

/** Keeps only the dependencies' builds: cargo would take those of an earlier commit as current. */
async function nativeTarget() {
  const target = join(BUILDS, "native");
  const fingerprints = join(target, "release", ".fingerprint");
  for (const name of existsSync(fingerprints) ? await readdir(fingerprints) : []) {
    if (/^(zcash-omr|omr|pirana|leap|onion-oram|demo-chain)-/.test(name)) {
      await rm(join(fingerprints, name), { recursive: true });
    }
  }
  return target;
}

/** The module reads BIN as it loads, so each folder gets a copy of its own. */
async function servicesFrom(bin) {
  process.env.BIN = bin;
  const { startServices } = await import(`../support/services.mjs?${encodeURIComponent(bin)}`);
  return startServices();
}

test("the package builds from a clone, installs, and runs the main job", async (t) => {
  const project = await emptyProject();
  t.after(project.remove);
  const commands = [
    'git clone "$URL" zcash-omr',
    "(cd zcash-omr && npm run build && npm pack -w zcash-omr)",
    "npm install ./zcash-omr/zcash-omr-0.1.0.tgz",
  ];
  const env = { URL: REPOSITORY, CARGO_TARGET_DIR: await wasmTarget() };
  await run(["sh", "-c", commands.join(" && ")], project.folder, env);
  await project.addSources();

  const services = await servicesFrom(process.env.BIN ?? join(TARGET, "debug"));
  t.after(services.stop);
  await checkJob(services, inNode(project, "esm.mjs"));
});

test("the binaries install with cargo, and find a payment together", async (t) => {
  const project = await emptyProject();
  t.after(project.remove);
  const packages = ["zcash-omr-detector", "omr-wallet", "demo-chain"];
  await run(["cargo", "install", "--locked", "--git", REPOSITORY, ...packages], project.folder, {
    CARGO_INSTALL_ROOT: project.folder,
    CARGO_TARGET_DIR: await nativeTarget(),
    // Optimising would take several times as long, and the other suites run optimised builds.
    CARGO_PROFILE_RELEASE_OPT_LEVEL: "0",
  });

  const bin = join(project.folder, "bin");
  const services = await servicesFrom(bin);
  t.after(services.stop);
  await writeFile(join(project.folder, "seed"), randomBytes(32).toString("hex"));
  const account = ["--seed-file", "seed", "--network", "regtest"];
  const wallet = (...args) => project.run([join(bin, "omr-wallet"), ...args, ...account]);

  const chain = { ...services, fetch };
  const height = await rpc(chain, "demo_fund", (await wallet("address")).trim(), 12_345);
  await catchUp(chain);
  const source = ["--detector", services.detectorUrl, "--birthday", "1"];
  const { payments } = JSON.parse(
    await wallet("sync", "--json", "--state-file", "state", ...source),
  );
  assert.deepEqual(
    payments.map((payment) => [payment.height, payment.amount]),
    [[height, 12_345]],
  );

  // Only test builds know the toy ring.
  const toy = `${services.detectorUrl}/v1/subscribe?parameters=insecure&from=1`;
  const refusal = await (await fetch(toy, { method: "POST", body: "" })).json();
  assert.match(refusal.message, /unknown parameters/);
});
