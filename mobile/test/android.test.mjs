// Links the real library with the options of android/CMakeLists.txt, by the linker that the NDK also
// uses. Android's own libraries are absent, and nothing is run.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { before, test } from "node:test";

import { ARCHIVE, CALLED, compileCaller, isOurs, lld, run, symbols } from "./toolchain.mjs";

const LIBRARY = "libzcashomr.so";

before(() => {
  const cmake = readFileSync(new URL("../android/CMakeLists.txt", import.meta.url), "utf8");
  const options = cmake.match(/(?<=-Wl,)[^\s)]+/g).flatMap((option) => option.split(","));
  compileCaller("aarch64-linux-android24", CALLED);
  run(lld("ld.lld"), ["-shared", ...options, "app.o", ARCHIVE, "-o", LIBRARY]);
});

test("the archive has all that the C++ calls", () => {
  assert.ok(CALLED.includes("uniffi_zcash_omr_mobile_fn_func_prove_pczt"));
  assert.deepEqual(symbols(LIBRARY, "--dynamic", "--undefined-only").filter(isOurs), []);
});

test("nothing of Rust's shows to the app's other libraries", () => {
  assert.deepEqual(symbols(LIBRARY, "--dynamic", "--defined-only"), ["main"]);
});
