// A consumer's project in a temporary folder, whose PATH has Node, npm and a shell, and no Rust.

import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { run, which } from "./run.mjs";

export async function emptyProject() {
  const parent = await mkdtemp(join(tmpdir(), "zcash-omr-package-"));
  const [folder, bin] = [join(parent, "app"), join(parent, "bin")];
  await Promise.all([mkdir(folder), mkdir(bin)]);
  await symlink(process.execPath, join(bin, "node"));
  await symlink(which("sh"), join(bin, "sh"));
  await symlink((await npmScript()).trim(), join(bin, "npm"));
  await writeFile(join(folder, "package.json"), "{}");
  const PATH = `${bin}:${join(parent, "node_modules/.bin")}`;

  return {
    folder,
    parent,
    run: (command, env) => run(command, folder, { PATH, ...env }),
    addSources: () => cp(new URL("consumer", import.meta.url), folder, { recursive: true }),
    /** They go one folder up, so that the project's own node_modules has only what users get. */
    async addTools() {
      await cp(new URL("tools", import.meta.url), parent, { recursive: true });
      await run(["npm", "ci"], parent, { PATH });
    },
    remove: () => rm(parent, { recursive: true, force: true }),
  };
}

/** npm's own script, since the `npm` on PATH may be a version manager's shim. */
function npmScript() {
  return run(["npm", "exec", "--call", "node -p process.env.npm_execpath"], tmpdir());
}
