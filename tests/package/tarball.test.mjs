// The packed tarball, installed in an empty folder with no Rust, in each place where it should work.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

import { demoChain } from "../support/chain.mjs";
import { startServices } from "../support/services.mjs";
import { inChromium } from "./browser.mjs";
import { checkJob, inNode } from "./order.mjs";
import { policyTests } from "./policy.mjs";
import { emptyProject } from "./project.mjs";
import { ROOT, run } from "./run.mjs";
import { inWorkerd } from "./workerd.mjs";

/** One of BIP 39's test vectors. */
const PHRASE = `${"abandon ".repeat(23)}art`;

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

/** The most that each module may be, gzipped. */
const MODULE_BYTES = {
  keyless: 150_000,
  wallet: 850_000,
  send: 1_450_000,
  directory: 280_000,
  vault: 180_000,
};
/** The same for a module in base64, which is what a page downloads. */
const SCRIPT_BYTES = 2_000_000;
/** The most that a program which only reads payments may load, gzipped. */
const PARSING_BYTES = 250_000;

async function gzippedBytes(paths) {
  const files = await Promise.all(paths.map((path) => readFile(path)));
  return files.reduce((sum, file) => sum + gzipSync(file).length, 0);
}

test("each module is within its size, and the same in every build", async (t) => {
  const files = await readdir(installed("dist/wasm"));
  const names = files.filter((file) => file.endsWith(".wasm")).map((file) => file.slice(0, -5));
  assert.deepEqual(names.sort(), Object.keys(MODULE_BYTES).sort());
  for (const name of names) {
    const path = installed(`dist/wasm/${name}`);
    const bytes = await gzippedBytes([`${path}.wasm`]);
    const asScript = await gzippedBytes([`${path}.js`]);
    t.diagnostic(`${name}: ${bytes} bytes, or ${asScript} as a script`);
    assert.ok(asScript <= SCRIPT_BYTES, `${name} is ${asScript} bytes as a script`);
    assert.ok(bytes <= MODULE_BYTES[name], `${name} is ${bytes} bytes`);
    const base64 = await readFile(`${path}.wasm`, "base64");
    for (const script of [`${path}.js`, `${path}.cjs`])
      assert.ok((await import(pathToFileURL(script))).default === base64, script);
  }
});

test("in Node, each module is loaded by the first call that needs it", async () => {
  const order = { ORDER: JSON.stringify({ ...services, seed: randomBytes(32).toString("hex") }) };
  assert.deepEqual(JSON.parse(await project.run(["node", "lazy.cjs"], order)), {
    imported: [],
    parsed: ["keyless"],
    synced: ["keyless", "wallet"],
    proposed: ["keyless", "send", "wallet"],
  });
});

test("publint is clean", async () => {
  assert.match(await project.run(["publint", "run", "--strict", tarball]), /All good/);
});

test("attw is clean", async () => {
  // That one is a file to serve, and not a module to import.
  const command = ["attw", "--pack", installed("."), "--exclude-entrypoints", "worker.js"];
  assert.match(await project.run(command), /No problems found/);
});

test("the main job runs in Node as ESM", () => checkJob(services, inNode(project, "esm.mjs")));

test("a wallet is restored from a phrase, sends twice and sends all, while its thread stays free", async (t) => {
  const chain = demoChain(services);
  const { address } = await inNode(project, "sending.mjs", "address")({ phrase: PHRASE });
  // Two notes, since the second send cannot wait for the change of the first.
  for (const amount of [300_000n, 400_000n]) await chain.pay(address, amount);
  const report = await inNode(project, "sending.mjs")({ ...services, phrase: PHRASE });
  t.diagnostic(`the longest hold: ${report.longestHoldMs} ms`);

  const [first, second, last] = report.sends;
  assert.equal(report.restored, 700_000);
  assert.deepEqual(report.statusesBeforeBlock, ["pending", "pending"]);
  assert.deepEqual([first.amount, second.amount], [100_000, 50_000]);
  assert.equal(last.amount, 550_000 - first.fee - second.fee - last.fee);
  assert.equal(report.left, 0);
  // The payee has no scan, so it finds these by their clues alone.
  const paid = report.sends.map(({ txid, amount, memo }) => ({ txid, amount, memo }));
  const byAmount = (a, b) => a.amount - b.amount;
  assert.deepEqual(report.received.sort(byAmount), paid.sort(byAmount));
  assert.ok(report.sends.every((send) => send.isBroadcast));

  assert.deepEqual(report.whileProving, ["synced", "proposed", "proved"]);
  assert.equal(report.workers, 3);
  assert.ok(report.longestHoldMs < 100, `the thread was held for ${report.longestHoldMs} ms`);
});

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

describe("in Chromium, with no plug-in for the bundler", () => {
  const STRICT =
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src http://127.0.0.1:*";
  const job = (dist, options) => checkJob(services, inChromium(project, dist, options));
  /** The wallet's and the builder's. The job may end before the prover's has started. */
  const firstTwo = ({ workers }) => workers.slice(0, 2);

  before(async () => {
    await project.run(["vite", "build", "--outDir", "vite-dist"]);
    await copyFile(installed("dist/worker.js"), join(project.folder, "vite-dist/omr-worker.js"));
  });

  test("Vite: the main job runs in workers, under a policy that allows them", async () => {
    const report = await job("vite-dist", { policy: `${STRICT}; worker-src blob:` });
    assert.deepEqual(firstTwo(report), ["blob:", "blob:"]);
  });

  test("Vite: under a policy that refuses them, it runs on the page's thread", () =>
    job("vite-dist", { policy: STRICT }));

  test("Vite: under that policy, it runs in workers from a file that the app serves", async () => {
    const report = await job("vite-dist", { policy: STRICT, entry: "runJobWithServedWorker" });
    assert.deepEqual(firstTwo(report), ["http:", "http:"]);
  });

  test("Vite: it runs inside the app's own worker", () =>
    job("vite-dist", { entry: "runJobInWorker" }));

  test("Vite: reading a payment loads little, and starts no worker", async (t) => {
    const { scripts, workers, amount } = await inChromium(project, "vite-dist", {
      entry: "parse",
    })();
    const bytes = await gzippedBytes(
      scripts.map((path) => join(project.folder, "vite-dist", path)),
    );
    t.diagnostic(`${bytes} bytes`);
    assert.deepEqual([amount, workers], ["150000000", []]);
    assert.ok(bytes <= PARSING_BYTES, `${bytes} bytes in ${scripts.join(", ")}`);
  });

  test("webpack: the main job runs in workers", async () => {
    await project.run(["node", "webpack.cjs"]);
    assert.deepEqual(firstTwo(await job("webpack-dist")), ["blob:", "blob:"]);
  });

  test("esbuild: the main job runs in workers", async () => {
    const outdir = join(project.folder, "esbuild-dist");
    const [entryPoints, outExtension] = [[join(project.folder, "page.mjs")], { ".js": ".mjs" }];
    await build({ entryPoints, bundle: true, format: "esm", outdir, outExtension });
    await copyFile(join(project.folder, "index.html"), join(outdir, "index.html"));
    assert.deepEqual(firstTwo(await job("esbuild-dist")), ["blob:", "blob:"]);
  });
});

describe("where something that it needs is forbidden", () => policyTests(() => project));

test("the main job runs in workerd, and the directory and the vault load there", async () => {
  const report = await checkJob(services, inWorkerd(project));
  assert.deepEqual(report.codes, ["too_large", "invalid_key"]);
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
