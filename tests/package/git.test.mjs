// The README's commands for installing from a git URL, on this repository's HEAD.

import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { checkBinaries, servicesFrom } from "./binaries.mjs";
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

test("the package builds from a clone, installs, and runs the main job", async (t) => {
  const project = await emptyProject();
  t.after(project.remove);
  const commands = [
    'git clone "$URL" zcash-omr',
    "(cd zcash-omr && npm run release -- npm)",
    "npm install ./zcash-omr/release/zcash-omr-0.1.0.tgz",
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
  await checkBinaries(t, project, join(project.folder, "bin"));
});
