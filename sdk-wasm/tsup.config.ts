/**
 * Builds dist/: the entry points as ESM, as CommonJS and for workerd, and beside them the files that they
 * load on first use, which ts/built.d.ts describes.
 */

import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

import { buildSync } from "esbuild";
import { defineConfig, type Options } from "tsup";

import { ALIASES, LIBRARIES, licences } from "./build/libraries.js";

const MODULES = ["directory", "keyless", "send", "vault", "wallet"];
const ENTRIES = ["ts/index.ts", "ts/directory.ts", "ts/vault.ts"];
const TARGET = "es2020";

function bundleWorker(buildId: string): string {
  const { outputFiles } = buildSync({
    target: TARGET,
    entryPoints: ["ts/worker/main.ts"],
    bundle: true,
    minify: true,
    format: "iife",
    define: { BUILD_ID: JSON.stringify(buildId) },
    write: false,
  });
  return outputFiles.map(({ text }) => text).join("");
}

function writeAsModule(path: string, text: string): void {
  writeFileSync(`${path}.js`, `export default ${JSON.stringify(text)};\n`);
  writeFileSync(`${path}.cjs`, `module.exports = ${JSON.stringify(text)};\n`);
}

type Plugin = NonNullable<Options["esbuildPlugins"]>[number];

/** Jest's jsdom has no `TextEncoder` or `TextDecoder`. `inject` would also hide the real ones from the library. */
const textCodec: Plugin = {
  name: "text-codec",
  setup(build) {
    const line = 'import { TextDecoder, TextEncoder } from "@exodus/bytes/encoding-lite.js";';
    build.onLoad({ filter: /\.[jt]s$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const isUser = /new Text(En|De)coder\(/.test(source) && !path.includes("@exodus");
      return isUser ? { contents: `${line}\n${source}`, loader: "default" } : undefined;
    });
  },
};

/** Leaves the imports of those files as they are, with the path that `locate` gives. */
function lazyFiles(locate: (name: string, isCommonJs: boolean) => string): Plugin {
  return {
    name: "lazy-files",
    setup(build) {
      const isCommonJs = build.initialOptions.format === "cjs";
      // It becomes `require`, since Jest runs no `import()` unless it is given a flag.
      if (isCommonJs) build.initialOptions.supported = { "dynamic-import": false };
      build.onResolve({ filter: /^#(wasm\/|worker-source$)/ }, ({ path }) => ({
        path: locate(path.slice(1), isCommonJs),
        external: true,
      }));
    },
  };
}

export default defineConfig(() => {
  const buildId = createHash("sha256").update(bundleWorker("")).digest("hex").slice(0, 16);
  const worker = bundleWorker(buildId);
  mkdirSync("dist/wasm", { recursive: true });
  writeFileSync("dist/worker.js", worker);
  writeAsModule("dist/worker-source", worker);
  writeFileSync("dist/THIRD-PARTY-LICENSES", licences(LIBRARIES));
  for (const name of MODULES) {
    copyFileSync(`generated/${name}_bg.wasm`, `dist/wasm/${name}.wasm`);
    writeAsModule(`dist/wasm/${name}`, readFileSync(`generated/${name}_bg.wasm`, "base64"));
  }

  const options: Options = {
    target: TARGET,
    platform: "neutral",
    external: [/^node:/],
    removeNodeProtocol: false,
    splitting: false,
    esbuildOptions(esbuild) {
      esbuild.alias = ALIASES;
    },
    define: { BUILD_ID: JSON.stringify(buildId), HAS_WORKERS: "true" },
  };
  return [
    {
      ...options,
      entry: [...ENTRIES, "ts/node.ts"],
      format: ["esm", "cjs"],
      dts: true,
      esbuildPlugins: [
        textCodec,
        lazyFiles((name, isCommonJs) => `./${name}.${isCommonJs ? "cjs" : "js"}`),
      ],
    },
    {
      ...options,
      entry: ENTRIES,
      format: "esm",
      outDir: "dist/workerd",
      define: { ...options.define, HAS_WORKERS: "false" },
      esbuildPlugins: [
        textCodec,
        lazyFiles((name) => (name.startsWith("wasm/") ? `../${name}.wasm` : `../${name}.js`)),
      ],
    },
  ];
});
