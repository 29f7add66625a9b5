// Runs js/suite.mjs in the JSI host at the given path, against demo chains and detectors.
//   run.mjs HOST [PATTERN]   runs only the cases whose names match the regular expression

import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

import { startConformanceServices } from "../support/services.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [host, pattern = ""] = process.argv.slice(2);
const outfile = `${host}-suite-${process.pid}.js`;

const { stop, ...urls } = await startConformanceServices();
try {
  await build({
    entryPoints: [here("js/suite.mjs")],
    outfile,
    bundle: true,
    // As Metro does, this follows a package's `browser` field, and offers none of Node's modules.
    platform: "browser",
    alias: { "react-native": here("js/react-native.mjs") },
    define: { SERVICES: JSON.stringify(urls), PATTERN: JSON.stringify(pattern) },
  });
  const [code, signal] = await once(spawn(host, [outfile], { stdio: "inherit" }), "exit");
  if (signal) console.error(`the host died of ${signal}`);
  process.exitCode = code ?? 1;
} finally {
  rmSync(outfile, { force: true });
  await stop();
}
