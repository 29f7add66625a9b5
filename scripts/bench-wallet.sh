#!/usr/bin/env bash
# Measures our wallet with default settings beside a stock librustzcash one, and prints Markdown. See --help.
# At full size it needs about 8 GB of memory, and 3 GB of disk in the temporary folder.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

# The release profile leaves these unoptimised, which is quicker for tests and unfair to the stock wallet.
optimised=()
for package in libsqlite3-sys zcash_client_sqlite zcash-omr-stock; do
  optimised+=(--config "profile.release.package.$package.opt-level=3")
done

build_binaries demo-chain omr-detector
# Only the preview runs the WASM wallet, and it is among the default parts.
if [[ $* != *--parts* || $* == *preview* ]]; then
  build_wasm_package >&2
fi
build_targets --bin=bench-wallet "${optimised[@]}"
exec "$BIN/bench-wallet" "$@"
