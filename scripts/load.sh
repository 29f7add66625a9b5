#!/usr/bin/env bash
# Syncs many wallets at once against one detector, and prints what that took. See --help.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

build_binaries omr-detector load
"$BIN/load" "$@"
