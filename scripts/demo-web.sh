#!/usr/bin/env bash
# Serves the web wallet, a demo chain and a detector on loopback, until interrupted.
# DEMO_ROWS sets the number of synthetic rows, and DEMO_PORT the page's port; 0 picks a free one.
# DEMO_MINE_MS is how long a transaction waits for its block.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ROWS=${DEMO_ROWS:-32768}
PORT=${DEMO_PORT:-4173}
MINE_MS=${DEMO_MINE_MS:-5000}
[[ $ROWS =~ ^[1-9][0-9]{0,5}$ && $ROWS -le 524288 ]] || die "DEMO_ROWS must be a number from 1 to 524288"
[[ $PORT =~ ^(0|[1-9][0-9]{0,4})$ && $PORT -le 65535 ]] || die "DEMO_PORT must be a number from 0 to 65535"
[[ $MINE_MS =~ ^(0|[1-9][0-9]{0,5})$ ]] || die "DEMO_MINE_MS must be a number from 0 to 999999"

have node || die "the demo needs Node.js: https://nodejs.org"
ensure_node_modules
build_demo_binaries --features zcash-omr-detector/directory
build_wasm_package

# shellcheck source=scripts/servers.sh
source scripts/servers.sh

# Unlike a default node, it relays clues in OP_RETURN.
serve demo-chain --mine-after-ms "$MINE_MS" --max-datacarrier-bytes 16384
CHAIN=$URL
serve omr-detector --network regtest --data-dir "$WORK/detector" --rpc-url "$CHAIN" --poll-ms 250
DETECTOR=$URL

node scripts/demo-directory.mjs >"$WORK/names.csv"
"$BIN/omr-detector" directory import "$WORK/names.csv" --data-dir "$WORK/detector" &>"$WORK/import.log" ||
  die "$(cat "$WORK/import.log")"

say "mining and indexing $ROWS synthetic rows (random ciphertexts, no proofs)"
TIP=$("$BIN/demo-chain" mine --rpc-url "$CHAIN" --synthetic "$ROWS")
wait_until node scripts/demo-report.mjs indexed "$DETECTOR" "$TIP"

say "building the page"
export VITE_CHAIN_URL=$CHAIN VITE_DETECTOR_URL=$DETECTOR
start_server page node examples/web-wallet/serve.js "$WORK/page" "$PORT"

cat <<REPORT

  Demo chain  $CHAIN
  Detector    $DETECTOR
  Web wallet  $URL

Open the web wallet in a browser, create a wallet, and ask the faucet for coins. For a second user,
open a private window. The directory lists Corner Café, Book Shop and Tip Jar.
Ctrl-C stops all three, and discards the chain.
REPORT
while sleep 1; do require_servers; done
