#!/usr/bin/env bash
# Measures our wallet with default settings beside a stock librustzcash one, and prints Markdown. See --help.
# At full size it needs about 8 GB of memory, and 3 GB of disk in the temporary folder.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
use_release_profile

build_binaries demo-chain omr-detector bench-wallet
# Only the preview runs the WASM wallet, and it is among the default parts.
if [[ $* != *--parts* || $* == *preview* ]]; then
  build_wasm_package >&2
fi
exec "$BIN/bench-wallet" "$@"
