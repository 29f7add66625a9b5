#!/usr/bin/env bash
# Measures the npm package in Node, against the real detector and demo chain, and prints JSON.
# BENCH_PARTS chooses between "sync" and "send", which also times omr-wallet. The default is both.
# BENCH_SCAN sets the actions that are scanned (30,000, a day). bench-wallet.sh measures the preview.
# Arguments go to the detector.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
use_release_profile

build_binaries demo-chain omr-detector omr-wallet
build_wasm_package >&2
exec node scripts/bench-wasm.mjs "$@"
