#!/usr/bin/env bash
# The constant digest at real parameters: both suites with their noise margins, and then the whole
# product from WASM. It takes about ten CPU-minutes, so CI leaves it out.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_rust
cargo test --release --workspace --locked --lib -- --ignored --nocapture --test-threads 1 at_real_parameters
build_binaries omr-detector demo-chain
build_wasm_package
node --test tests/slow/
