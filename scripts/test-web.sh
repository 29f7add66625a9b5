#!/usr/bin/env bash
# Tests the web wallet in Chromium, against the servers of demo-web.sh. Arguments go to Playwright.
# CHROMIUM names the browser, if it is not on PATH.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

ensure_chromium

# Built here, where the output shows and no time limit applies.
ensure_node_modules
build_binaries demo-chain omr-detector
build_wasm_package

npm exec --workspace web-wallet -- playwright test "$@"
