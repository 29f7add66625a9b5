// LLVM's tools, for linking the library as a phone's toolchain would. ARCHIVE names the library.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";

export const { ARCHIVE } = process.env;
assert.ok(ARCHIVE, "run this through scripts/test-platforms.sh, which builds the library");

export const work = mkdtempSync(join(tmpdir(), "zcash-omr-link-"));
after(() => rmSync(work, { recursive: true }));

export const run = (command, args, env = {}) =>
  execFileSync(command, args, {
    cwd: work,
    env: { ...process.env, ...env },
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });

/** One of the linkers that come with Rust. */
export const lld = (name) =>
  join(dirname(run("rustc", ["--print", "target-libdir"])), "bin/gcc-ld", name);

export const symbols = (file, ...flags) =>
  run("llvm-nm", ["--no-llvm-bc", "--just-symbol-name", ...flags, file])
    .split("\n")
    .filter((line) => line && !line.endsWith(":"))
    .sort();

/** The Rust functions that the package's C++ declares. */
export const CALLED = (() => {
  const cpp = readFileSync(new URL("../generated/cpp/zcash_omr.cpp", import.meta.url), "utf8");
  const [declarations] = /^extern "C" \{$[^]*?^\}$/m.exec(cpp);
  const names = declarations.matchAll(/(\w*zcash_omr\w*)\(/g);
  return [...new Set(Array.from(names, ([, name]) => name))].sort();
})();

/** Compiles `app.o`, whose `main` uses each of these functions. */
export function compileCaller(target, functions) {
  const source = [
    ...functions.map((name) => `void ${name}(void);`),
    `int main(void) { ${functions.map((name) => `${name}();`).join(" ")} }`,
  ];
  writeFileSync(join(work, "app.c"), source.join("\n"));
  run("clang", [`--target=${target}`, "-fPIC", "-c", "app.c", "-o", "app.o"]);
}

/** Whether a name is Rust's or secp256k1's, which no system has. */
export const isOurs = (name) => /^_*(ZN|R[A-Z])|rust|secp256k1|zcash/.test(name);
