#!/usr/bin/env bash
# Syncs wallets against one detector, many at once and beside a hog, and prints what that took. See --help.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
use_release_profile

build_binaries omr-detector load
"$BIN/load" "$@"
