#!/usr/bin/env bash
# Tests the npm package and the binaries as users install them. Arguments name the parts to run:
# "tarball" packs the working tree, and "git" installs from HEAD. The default is "tarball".
# CHROMIUM names the browser, if it is not on PATH.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

build_binaries demo-chain omr-detector
build_wasm_package

[ $# -gt 0 ] || set -- tarball
[[ " $* " != *" tarball "* ]] || ensure_chromium
files=()
for part in "$@"; do files+=("tests/package/$part.test.mjs"); done
node --test --test-concurrency=1 "${files[@]}"
