// The packed tarball, installed in an empty folder with no Rust, in each place where it should work.

import assert from "node:assert/strict";
import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";

import { startServices } from "../support/services.mjs";
import { inChromium } from "./browser.mjs";
import { checkJob, inNode } from "./order.mjs";
import { emptyProject } from "./project.mjs";
import { ROOT, run } from "./run.mjs";

let project, services, tarball;
const installed = (path) => join(project.folder, "node_modules/zcash-omr", path);

before(async () => {
  project = await emptyProject();
  const pack = ["npm", "pack", "-w", "zcash-omr", "--json", "--pack-destination", project.parent];
  tarball = join(project.parent, JSON.parse(await run(pack, ROOT))[0].filename);
  await project.run(["npm", "install", tarball]);
  await project.addSources();
  await project.addTools();
  services = await startServices();
});

after(async () => {
  await services?.stop();
  await project?.remove();
});

test("it installs with its licences where there is no Rust", async () => {
  const found = "for name in cargo rustc wasm-pack; do command -v $name; done; true";
  assert.equal(await project.run(["sh", "-c", found]), "");
  const files = (await readdir(installed("."))).filter((name) => name !== "README.md");
  assert.deepEqual(files.sort(), ["LICENSE-APACHE", "LICENSE-MIT", "dist", "package.json"]);
});

test("the WASM in each build is at most 700,000 bytes gzipped", async (t) => {
  const entries = ["index", "directory", "vault"];
  for (const build of entries.flatMap((name) => [`dist/${name}.js`, `dist/${name}.cjs`])) {
    // A module starts with "\0asm" and its version.
    const modules = (await readFile(installed(build), "utf8")).match(/AGFzbQEA[\w+/=]+/g);
    assert.equal(modules.length, 1);
    const wasm = Buffer.from(modules[0], "base64");
    assert.ok(WebAssembly.validate(wasm));
    const { length } = gzipSync(wasm);
    t.diagnostic(`${build}: ${length} bytes`);
    assert.ok(length <= 700_000, `${length} bytes`);
  }
});

test("publint is clean", async () => {
  assert.match(await project.run(["publint", "run", "--strict", tarball]), /All good/);
});

test("attw is clean", async () => {
  assert.match(await project.run(["attw", "--pack", installed(".")]), /No problems found/);
});

test("the main job runs in Node as ESM", () => checkJob(services, inNode(project, "esm.mjs")));

test("the main job runs in Node as CommonJS", () =>
  checkJob(services, inNode(project, "commonjs.cjs")));

for (const copy of ["esm", "commonjs"]) {
  test(`keys and errors from the ${copy} copy work with the other, in one process`, () =>
    checkJob(services, inNode(project, "two-copies.mjs", copy)));
}

test("zcash-omr/node works as ESM and as CommonJS", async () => {
  assert.deepEqual(JSON.parse(await project.run(["node", "file-storage.mjs"])), [1, 2, 3]);
});

test("the directory and the vault load on their own, as ESM and as CommonJS", async () => {
  const codes = JSON.parse(await project.run(["node", "opt-in.mjs"]));
  assert.deepEqual(codes, Array(2).fill(["too_large", "invalid_key"]).flat());
});

for (const environment of ["node", "jsdom"]) {
  test(`the main job runs in Jest under ${environment}, with arrays from another realm`, () =>
    checkJob(services, async (order) => {
      const config = {
        testEnvironment: environment,
        testRegex: "jest\\.test\\.cjs$",
        // Only job.mjs needs this, to become CommonJS.
        transform: { "job\\.mjs$": "<rootDir>/to-commonjs.cjs" },
        cacheDirectory: "<rootDir>/jest-cache",
        testTimeout: 600_000,
      };
      const env = { ORDER: JSON.stringify(order), JEST_ENVIRONMENT: environment };
      await project.run(["jest", "--config", JSON.stringify(config)], env);
      return JSON.parse(await readFile(join(project.folder, `${environment}.json`), "utf8"));
    }));
}

test("the main job runs in Chromium, built by Vite with no plug-ins", async () => {
  await project.run(["vite", "build", "--outDir", "vite-dist"]);
  await checkJob(services, inChromium(project, "vite-dist"));
});

test("the main job runs in Chromium, built by webpack with no plug-ins", async () => {
  await project.run(["node", "webpack.cjs"]);
  await checkJob(services, inChromium(project, "webpack-dist"));
});

const TYPE_CHECKS = [
  { resolution: "node16", module: "node16", lib: "es2022", types: ["node"] },
  { resolution: "bundler", module: "esnext", lib: "es2022,dom", types: [] },
];
for (const { resolution, module, lib, types } of TYPE_CHECKS) {
  test(`a strict TypeScript consumer type-checks under ${resolution} resolution`, async () => {
    const files = ["typed.mts", "typed.cts"].slice(0, resolution === "node16" ? 2 : 1);
    for (const file of files) {
      await copyFile(join(project.folder, "typed.ts"), join(project.folder, file));
    }
    const compilerOptions = {
      strict: true,
      exactOptionalPropertyTypes: true,
      noEmit: true,
      target: "es2022",
      module,
      moduleResolution: resolution,
      lib: lib.split(","),
      types,
    };
    await writeFile(
      join(project.folder, "tsconfig.json"),
      JSON.stringify({ compilerOptions, files }),
    );
    assert.equal(await project.run(["tsc", "--project", "."]), "");
  });
}
