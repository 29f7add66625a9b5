#!/usr/bin/env bash
# Runs the programs of the README and the guides, and checks every link. The phone guide's is in test:mobile.
#   test-docs.sh [NAME...]   runs only these of tests/docs/NAME.test.mjs
# CHROMIUM names the browser, if it is not on PATH.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

for tool in curl jq shellcheck; do have $tool || apt_install $tool; done
ensure_chromium
build_binaries demo-chain omr-detector omr-wallet own-builder receive
build_wasm_package

files=()
for name in "$@"; do files+=("tests/docs/$name.test.mjs"); done
[ $# -gt 0 ] || files=(tests/docs/*.test.mjs)
node --test "${files[@]}"
