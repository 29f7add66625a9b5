#!/usr/bin/env bash
# Every test outside the named test:* suites.
#   test.sh [rust | js]   runs only that half
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

test_rust() {
  ensure_python
  python3 -B tests/reference/generate.py | cmp - tests/vectors/reference.json ||
    die "tests/vectors/reference.json is not what the reference gives"
  ensure_rust
  OMR_ALL_CASES=1 cargo test --workspace --locked --no-fail-fast
}

test_js() {
  build_binaries omr-detector demo-chain
  build_wasm_package
  NODE_OPTIONS="--experimental-vm-modules --no-warnings" npx jest
  node --test tests/storage/*.test.mjs
}

[ $# -gt 0 ] || set -- rust js
require_steps test_ "$@"
for half in "$@"; do timed "test: $half" "test_$half"; done
