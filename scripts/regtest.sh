#!/usr/bin/env bash
# Serves a demo chain and its detector on loopback, for the guides' programs, until interrupted.
# Arguments go to `demo-chain serve`.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

build_demo_binaries --package omr-wallet
# shellcheck source=scripts/servers.sh
source scripts/servers.sh

start_server demo-chain "$BIN/demo-chain" serve "$@"
CHAIN=$URL
start_server omr-detector "$BIN/omr-detector" serve --network regtest --data-dir "$WORK/detector" \
  --rpc-url "$CHAIN" --poll-ms 250

cat <<REPORT

  Demo chain  $CHAIN
  Detector    $URL

To use demo-chain and omr-wallet in another terminal:

  export PATH="$BIN:\$PATH"

Ctrl-C stops both, and discards the chain.
REPORT
while sleep 1; do require_servers; done
