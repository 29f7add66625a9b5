// Runs the conformance suite, and what only this binding must do, inside the host.

import "./platform.mjs";

import { lookUpNames } from "../../../mobile/dist/directory.js";
import * as sdk from "../../../mobile/dist/index.js";
import { cases, provingCases } from "../../conformance/index.mjs";
import { firstUse, native } from "./native.mjs";

const { host } = globalThis;
/* global SERVICES, PATTERN -- the servers' URLs and the cases to run, put here by run.mjs */
const env = { sdk: { ...sdk, lookUpNames }, fetch, ...SERVICES };

async function main() {
  const all = [
    ...Object.entries(firstUse),
    ...cases,
    ...provingCases,
    ...Object.entries(native),
  ].filter(([name]) => new RegExp(PATTERN).test(name));
  let failed = 0;
  for (const [name, run] of all) {
    const start = performance.now();
    try {
      await run(env);
      host.print(`ok      ${name} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
    } catch (error) {
      failed++;
      host.print(`FAILED  ${name}\n${error}\n${error.stack}`);
    }
  }
  host.print(`${all.length - failed} passed, ${failed} failed`);
  host.exit(failed === 0 && all.length > 0 ? 0 : 1);
}

void main();
