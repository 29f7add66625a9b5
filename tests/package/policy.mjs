// The package on pages and in runtimes that forbid something that it needs.

import assert from "node:assert/strict";
import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { before, test } from "node:test";

import { build } from "esbuild";

import { inChromium } from "./browser.mjs";

/** What each module says of its call's bad input, once it runs. */
const RUNNING = {
  keyless: /^not_zcash: /,
  wallet: /^invalid_phrase: /,
  send: /^invalid_pczt: /,
  directory: /^too_large: /,
  vault: /^invalid_key: /,
};
const NO_WASM = /^invalid_argument: WebAssembly is forbidden here\. Add 'wasm-unsafe-eval' /;
const NO_WORKER = /^invalid_argument: .* did not start.*worker-src/;
const WITH_WASM = "script-src 'self' 'wasm-unsafe-eval'";
const SERVED = { worker: "/omr-worker.js" };

const everywhere = (error) => Object.fromEntries(Object.keys(RUNNING).map((name) => [name, error]));
const inWorkers = (error) => ({ ...RUNNING, wallet: error, send: error });

function assertErrors({ errors }, expected) {
  for (const [name, pattern] of Object.entries(expected)) assert.match(errors[name], pattern, name);
}

/** `getProject` gives a project that has the package installed, once the tests run. */
export function policyTests(getProject) {
  let project;

  before(async () => {
    project = getProject();
    const at = (path) => join(project.folder, path);
    const entryPoints = [at("first-calls.mjs")];
    await build({
      entryPoints,
      bundle: true,
      format: "esm",
      splitting: true,
      outdir: at("policy-dist"),
    });
    await writeFile(
      at("policy-dist/index.html"),
      '<script type="module" src="first-calls.js"></script>',
    );
    await copyFile(at("node_modules/zcash-omr/dist/worker.js"), at("policy-dist/omr-worker.js"));
  });

  const under = (policy, order) =>
    inChromium(project, "policy-dist", { policy, entry: "firstCalls" })(order);

  test("the documented policy lets every module run", async () => {
    assertErrors(await under(`${WITH_WASM}; worker-src blob:`), RUNNING);
  });

  test("a policy that forbids WebAssembly is named by every module, in workers too", async () => {
    const report = await under("script-src 'self'; worker-src blob:");
    assertErrors(report, everywhere(NO_WASM));
    assert.deepEqual(report.workers, ["blob:", "blob:"]);
  });

  test("it is named on the page's thread, where workers are forbidden too", async () => {
    assertErrors(await under("script-src 'self'"), everywhere(NO_WASM));
  });

  test("it is named when only the served worker's own policy forbids it", async () => {
    const policy = (path) => (path === SERVED.worker ? "script-src 'self'" : WITH_WASM);
    assertErrors(await under(policy, SERVED), inWorkers(NO_WASM));
  });

  for (const rule of ["worker-src 'none'", "require-trusted-types-for 'script'"]) {
    test(`under ${rule}, the app's own worker is an error, and the default is the page's thread`, async () => {
      assertErrors(await under(`${WITH_WASM}; ${rule}`, SERVED), inWorkers(NO_WORKER));
      assertErrors(await under(`${WITH_WASM}; ${rule}`), RUNNING);
    });
  }

  test("a policy that forbids the scripts that hold the modules is named", async () => {
    const { scripts } = await inChromium(project, "policy-dist", { entry: "Object" })();
    const eager = scripts.map((path) => `http://127.0.0.1:*${path}`).join(" ");
    assertErrors(
      await under(`script-src ${eager} 'wasm-unsafe-eval'`),
      everywhere(/^invalid_argument: a script of zcash-omr could not be loaded.*script-src/),
    );
  });

  test("a runtime with no WebAssembly is named", async () => {
    const script =
      'await import("./first-calls.mjs"); console.log(JSON.stringify(await firstCalls()))';
    const output = await project.run([
      "node",
      "--jitless",
      "--input-type=module",
      "--eval",
      script,
    ]);
    assertErrors(
      JSON.parse(output),
      everywhere(/^invalid_argument: this runtime has no WebAssembly/),
    );
  });
}
