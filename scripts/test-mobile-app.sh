#!/usr/bin/env bash
# Tests the React hooks and components, and the Expo app in examples/mobile-wallet.
#   test-mobile-app.sh [lint] [jest] [browser] [bundles]    all but bundles by default
# CHROMIUM names the browser, if it is not on PATH.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

APP=$ROOT/examples/mobile-wallet
export EXPO_OFFLINE=1 EXPO_NO_TELEMETRY=1

# npm copies this repository's two packages into the app, and does not notice when they change.
install_app() {
  if [ node_modules/.package-lock.json -nt package-lock.json ]; then
    rm -rf node_modules/{zcash-omr,react-native-zcash-omr}
    npm install --no-save --prefer-offline --no-audit --no-fund >&2
  else
    npm ci --no-audit --no-fund >&2
  fi
}

step_lint() {
  npx tsc -p .
  (cd "$ROOT" && npx eslint --max-warnings 0 --config "$APP/eslint.react.js" \
    "$APP" mobile/ts/react mobile/test/react)
}

step_jest() {
  npm test --silent -- --runInBand
}

step_bundles() {
  npx expo export --platform android --platform ios --source-maps --output-dir dist/native
  node tests/check-bundles.js dist/native
}

step_browser() {
  ensure_chromium
  npx expo export --platform web --output-dir dist/web
  WEB_BUILD=$APP/dist/web npx playwright test
}

[ $# -gt 0 ] || set -- lint jest browser
require_steps step_ "$@"

build_binaries omr-detector demo-chain
build_wasm_package
bash scripts/build-mobile.sh js
ensure_node_22
cd "$APP"
install_app

for step in "$@"; do
  say "mobile app: $step"
  timed "mobile app: $step" "step_$step"
done
