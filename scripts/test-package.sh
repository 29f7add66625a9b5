#!/usr/bin/env bash
# Tests the npm package and the binaries as users install them. Arguments name the parts to run:
# "tarball" packs the working tree, and "git" installs from HEAD. The default is both.
# CHROMIUM names the browser, if it is not on PATH.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_chromium

ensure_rust
build_binaries demo-chain omr-detector
npm run build

[ $# -gt 0 ] || set -- tarball git
files=()
for part in "$@"; do files+=("tests/package/$part.test.mjs"); done
node --test --test-concurrency=1 "${files[@]}"
