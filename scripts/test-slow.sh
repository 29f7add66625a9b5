#!/usr/bin/env bash
# The noise margins of the constant digest's suites and of the deepest vault, and then the constant digest
# from WASM. It takes about ten CPU-minutes, so CI leaves it out.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_rust
cargo test --workspace --locked --lib -- --ignored --nocapture --test-threads 1 at_real_parameters
build_binaries omr-detector demo-chain
build_wasm_package
node --test tests/slow/

# `npm run lint` has the detector with all of its features and with none.
for feature in cluster directory vault; do
  cargo clippy --package zcash-omr-detector --no-default-features --features $feature --locked -- -D warnings
done
