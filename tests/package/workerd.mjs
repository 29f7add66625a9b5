// Runs consumer/cloudflare.mjs in Cloudflare's workerd, which may reach only loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdir, readdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";

import { build } from "esbuild";

/** As Wrangler does by default: these conditions, and each imported `.wasm` file as a module of its own. */
async function bundle(project, outdir) {
  const wasm = {
    name: "wasm",
    setup: (bundler) =>
      bundler.onResolve({ filter: /\.wasm$/ }, async ({ path, resolveDir }) => {
        await copyFile(join(resolveDir, path), join(outdir, basename(path)));
        return { path: `./${basename(path)}`, external: true };
      }),
  };
  await mkdir(outdir, { recursive: true });
  await build({
    entryPoints: [join(project.folder, "cloudflare.mjs")],
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    outfile: join(outdir, "main.js"),
    plugins: [wasm],
  });
}

function config(wasmFiles, compatibilityDate) {
  const modules = wasmFiles.map((name) => `(name = "${name}", wasm = embed "${name}")`);
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (
          modules = [(name = "main.js", esModule = embed "main.js"), ${modules.join(", ")}],
          compatibilityDate = "${compatibilityDate}",
          globalOutbound = "loopback",
        )),
        (name = "loopback", network = (allow = ["local"])),
      ],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );`;
}

async function portOf(child) {
  for await (const line of createInterface({ input: child.stdio[3] })) return JSON.parse(line).port;
  throw new Error("workerd stopped before it listened");
}

export function inWorkerd(project) {
  return async (order) => {
    const workerd = createRequire(join(project.parent, "package.json"))("workerd");
    const folder = join(project.folder, "workerd-dist");
    await bundle(project, folder);
    const wasmFiles = (await readdir(folder)).filter((name) => name.endsWith(".wasm"));
    await writeFile(join(folder, "config.capnp"), config(wasmFiles, workerd.compatibilityDate));

    const child = spawn(workerd.default, ["serve", "config.capnp", "--control-fd=3"], {
      cwd: folder,
      stdio: ["ignore", "inherit", "inherit", "pipe"],
    });
    const exited = once(child, "exit");
    try {
      const url = `http://127.0.0.1:${await portOf(child)}`;
      const ask = async (path, body) => {
        const response = await fetch(url + path, { method: "POST", body: JSON.stringify(body) });
        if (!response.ok) throw new Error(await response.text());
        return response.json();
      };
      // In a request of its own, so that the job uses modules that an earlier request loaded.
      const codes = await ask("/opt-in", {});
      return { ...(await ask("/job", order)), codes };
    } finally {
      child.kill("SIGKILL");
      await exited;
    }
  };
}
