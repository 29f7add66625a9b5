#!/usr/bin/env bash
# Tests the web wallet in Chromium, against the servers of demo-web.sh. Arguments go to Playwright.
# CHROMIUM names the browser, if it is not on PATH.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

find_chromium() { command -v chromium || command -v chromium-browser; }

if [ -z "${CHROMIUM:-}" ]; then
  find_chromium >/dev/null || apt_install chromium
  CHROMIUM=$(find_chromium) || die "the tests need Chromium: put it on PATH, or set CHROMIUM"
fi
export CHROMIUM

# Built here, where the output shows and no time limit applies.
ensure_node_modules
build_binaries demo-chain omr-detector
build_wasm_package

npm run --silent --workspace web-wallet typecheck
npm exec --workspace web-wallet -- playwright test "$@"
