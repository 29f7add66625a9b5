#!/usr/bin/env bash
# The whole job on the demo chain: proved payments, with clues and without, found among synthetic rows.
# DEMO_ROWS sets the number of synthetic rows.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ROWS=${DEMO_ROWS:-65536}
[[ $ROWS =~ ^[1-9][0-9]{0,5}$ ]] || die "DEMO_ROWS must be a number from 1 to 999999"

have node || die "the demo needs Node.js: https://nodejs.org"
build_demo_binaries --package omr-wallet
# shellcheck source=scripts/servers.sh
source scripts/servers.sh

step() { printf '\n== %s\n' "$*"; }
chain() { "$BIN/demo-chain" "$1" --rpc-url "$CHAIN" "${@:2}"; }
wallet() { "$BIN/omr-wallet" "$@"; }
address() { wallet address --seed-file "$WORK/$1.seed" --network regtest --all-receivers "${@:2}"; }

mine_synthetic() {
  TIP=$(chain mine --synthetic "$1")
  echo "Mined $1 synthetic rows (random ciphertexts, no proofs), through height $TIP."
}

# Takes an address, a carrier, an amount and a memo.
pay() {
  wait_until node scripts/demo-report.mjs indexed "$DETECTOR" "$TIP"
  wallet send "$1" --carrier "$2" --amount "$3" --memo "$4" \
    --seed-file "$WORK/sender.seed" --birthday "$FUNDED" \
    --state-file "$WORK/sender.state" --detector "$DETECTOR"
  TIP=$(chain mine)
  echo "The chain verified its proof and signatures, and mined it at height $TIP."
}

# The first argument names a state file.
recipient_sync() {
  # With default settings, a short range is only scanned.
  local short=()
  [ "$ROWS" -gt 32768 ] || short=(--download-threshold 0)
  wallet sync --seed-file "$WORK/recipient.seed" --network regtest --birthday 1 \
    --state-file "$WORK/$1.state" --detector "$DETECTOR" --json ${short[@]+"${short[@]}"} "${@:2}"
}

for name in sender recipient; do wallet new --seed-file "$WORK/$name.seed" --json >/dev/null; done

step "The recipient shows an address that holds a clue key"
ADDRESS=$(address recipient)
wallet qr "$ADDRESS"
echo "${ADDRESS:0:40}… (${#ADDRESS} characters)"

step "A demo chain and a detector start; the chain's OP_RETURN limit is raised"
serve demo-chain --hold-mining --max-datacarrier-bytes 1000
CHAIN=$URL
serve omr-detector --network regtest --data-dir "$WORK/detector" --rpc-url "$CHAIN"
DETECTOR=$URL
mine_synthetic $((ROWS / 2))
FUNDED=$(chain fund "$(address sender)" 1000000000)
TIP=$FUNDED
echo "The faucet gave the sender 10 ZEC at height $FUNDED."

step "The sender pays, with the clue in a dummy shielded action"
pay "$ADDRESS" shielded 1.25 "Thanks for lunch"

step "The sender pays again, with the clue in an OP_RETURN output"
pay "$ADDRESS" op-return 0.5 "And for the coffee"

step "The sender pays a third time with no clue, as any other wallet would"
pay "$ADDRESS" none 0.25 "No clue this time"

step "The sender pays the recipient's second account, whose address can be paid only with a clue"
CLUE_ONLY=(--account 1 --clue-only)
CLUE_ONLY_ADDRESS=$(address recipient "${CLUE_ONLY[@]}")
pay "$CLUE_ONLY_ADDRESS" shielded 3 "Your salary"

step "The chain grows, and the detector indexes it"
mine_synthetic $((ROWS - ROWS / 2))
wait_until node scripts/demo-report.mjs indexed "$DETECTOR" "$TIP"
echo "The detector is at height $TIP."

step "The recipient syncs from nothing: first the preview, and then the scan"
recipient_sync recipient >"$WORK/sync.json"
node scripts/demo-report.mjs preview "$WORK/sync.json" 175000000
node scripts/demo-report.mjs payments "$WORK/sync.json" \
  125000000 "Thanks for lunch" 50000000 "And for the coffee" 25000000 "No clue this time"
node scripts/demo-report.mjs balance "$WORK/sync.json" 200000000

step "The clue-only account syncs from nothing, and needs no scan"
recipient_sync clue-only "${CLUE_ONLY[@]}" >"$WORK/clue-only.json"
node scripts/demo-report.mjs payments "$WORK/clue-only.json" 300000000 "Your salary"
node scripts/demo-report.mjs balance "$WORK/clue-only.json" 300000000

step "What each sync cost"
node scripts/demo-report.mjs costs "$WORK/sync.json" "$WORK/clue-only.json"

step "Time to a spendable balance"
node scripts/demo-report.mjs wait "$WORK/sync.json"
