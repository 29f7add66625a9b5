#!/usr/bin/env bash
# Runs the wallet and the detector against Zebra, in regtest on loopback.
# Arguments go to the test harness in place of `--skip backend::`. Set ZEBRAD to use a zebrad of your own.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ensure_rust
ZEBRAD=${ZEBRAD:-$(scripts/zebra.sh)}
export ZEBRAD

build_binaries omr-wallet omr-detector sqlite-wallet
[ $# -gt 0 ] || set -- --skip backend::
# One at a time: each test runs a node and a prover, which take every core.
cargo test --release --locked --workspace --test node -- --ignored --test-threads 1 "$@"
