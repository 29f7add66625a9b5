#!/usr/bin/env bash
# Runs the wallet and the detector against Zebra, in regtest on loopback. With --backend first, it runs the
# tests of examples/sqlite-wallet that prove transactions.
# Other arguments go to the test harness. Set ZEBRAD to use a zebrad of your own.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ensure_rust
ZEBRAD=${ZEBRAD:-$(scripts/zebra.sh)}
export ZEBRAD

if [ "${1:-}" = --backend ]; then
  shift
  suite=backend
  build_binaries omr-wallet
else
  suite=node
  build_binaries omr-wallet omr-detector
  build_wasm_package
fi
# One at a time: each test runs a node and a prover, which take every core.
cargo test --locked --workspace --test "$suite" -- --ignored --test-threads 1 "$@"
