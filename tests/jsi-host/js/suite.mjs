// Runs the conformance suite, and what only this binding must do, inside the host.

import "./platform.mjs";

import { lookUpNames } from "../../../mobile/dist/directory.js";
import * as sdk from "../../../mobile/dist/index.js";
import { cases } from "../../conformance/index.mjs";
import { firstUse, native } from "./native.mjs";

const { host } = globalThis;
/* global SERVICES -- the URLs of the chains and the detectors, put here by run.mjs */
const env = { sdk: { ...sdk, lookUpNames }, fetch, ...SERVICES };

async function main() {
  const all = [...Object.entries(firstUse), ...cases, ...Object.entries(native)];
  let failed = 0;
  for (const [name, run] of all) {
    try {
      await run(env);
      host.print(`ok      ${name}`);
    } catch (error) {
      failed++;
      host.print(`FAILED  ${name}\n${error}\n${error.stack}`);
    }
  }
  host.print(`${all.length - failed} passed, ${failed} failed`);
  host.exit(failed === 0 ? 0 : 1);
}

void main();
