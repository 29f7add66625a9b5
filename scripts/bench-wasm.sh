#!/usr/bin/env bash
# Measures the npm package in Node, against the real detector and demo chain, and prints JSON.
# BENCH_ROWS sets the number of rows (2^19, which needs about 5 GB of memory for the servers).
# That is for the digest. BENCH_SCAN sets the actions that are then mined and scanned (30,000, a day).
# Arguments go to the detector, such as --cache-mb 1500.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

build_binaries demo-chain omr-detector
build_wasm_package >&2
exec node scripts/bench-wasm.mjs "$@"
