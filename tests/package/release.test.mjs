// What `npm run release` has left in release/.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { checkBinaries, servicesFrom } from "./binaries.mjs";
import { checkJob, inNode } from "./order.mjs";
import { emptyProject } from "./project.mjs";
import { ROOT, run } from "./run.mjs";

const RELEASE = join(ROOT, "release");
const BIN = join(RELEASE, "bin");

const listing = async (archive) => (await run(["tar", "tzf", archive], RELEASE)).split("\n");

test("the binaries find a payment together, and refuse the toy ring", async (t) => {
  const project = await emptyProject();
  t.after(project.remove);
  await checkBinaries(t, project, BIN);
});

test("the npm tarball installs, and runs the main job against those binaries", async (t) => {
  const project = await emptyProject();
  t.after(project.remove);
  await project.run(["npm", "install", join(RELEASE, "zcash-omr-0.1.0.tgz")]);
  await project.addSources();
  const services = await servicesFrom(BIN);
  t.after(services.stop);
  await checkJob(services, inNode(project, "esm.mjs"));
});

test("the phones' tarball has its JavaScript, its bindings and Android's library", async () => {
  const files = await listing("react-native-zcash-omr-0.1.0.tgz");
  const library = "libs/android/arm64-v8a/libzcash_omr_mobile.a";
  for (const file of ["dist/index.js", "generated/cpp/zcash_omr.cpp", library]) {
    assert.ok(files.includes(`package/${file}`), file);
  }
});

test("each crate has its licences", async () => {
  const crates = await readdir(join(RELEASE, "crates"));
  assert.ok(crates.includes("zcash-omr-0.1.0.crate"));
  for (const crate of crates) {
    const licences = (await listing(`crates/${crate}`)).filter((file) => /\/LICENSE-/.test(file));
    assert.equal(licences.length, 2, crate);
  }
});
