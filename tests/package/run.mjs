// Running programs as a user would, without what `npm run` and `node --test` put in the environment.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const OURS =
  /^(npm_(package_|lifecycle_|config_local_prefix$)|NODE_TEST_CONTEXT$|NODE_OPTIONS$|OMR_TEST_BUILD$)/;
const folders = process.env.PATH.split(delimiter).filter((path) => !path.includes("node_modules"));
const userEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name))),
  PATH: folders.join(delimiter),
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
};

/** Where a program is on PATH. */
export const which = (name) => folders.map((path) => join(path, name)).find(existsSync);

/** Runs a command to its end, and returns its output. It throws, with that output, on failure. */
export async function run([program, ...args], cwd, env = {}) {
  try {
    const options = { cwd, env: { ...userEnv, ...env }, maxBuffer: 1 << 26 };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}
