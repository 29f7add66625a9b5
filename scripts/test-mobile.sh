#!/usr/bin/env bash
# Tests react-native-zcash-omr as far as Linux can without a phone.
#   test-mobile.sh [STEP...]   runs only these of: jsi hermes package app
# test-platforms.sh has the builds for phones and their processors.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

HOST=$TARGET/jsi-host

step_jsi() {
  say "the conformance suite, through JSI"
  ensure_jsi_host_tools
  build_targets --lib --bin omr-detector --bin demo-chain
  make --silent --jobs "$(nproc)" --directory tests/jsi-host OUT="$HOST"
  node tests/jsi-host/run.mjs "$HOST/jsi-host"
}

step_hermes() {
  say "compiling the package with hermesc"
  npx esbuild mobile/dist/index.js --bundle --external:react-native --format=cjs --log-level=warning \
    --outfile="$HOST/package.js"
  mobile/node_modules/hermes-compiler/hermesc/linux64-bin/hermesc -O -w -emit-binary \
    -out "$HOST/package.hbc" "$HOST/package.js"
}

step_package() {
  say "types, lints, autolinking and React Native's code generator"
  npx tsc -p mobile
  npx eslint --config mobile/eslint.typed.js --max-warnings 0 mobile/spec mobile/ts
  node --test mobile/test/linking.test.mjs
}

step_app() {
  bash scripts/test-mobile-app.sh
}

[ $# -gt 0 ] || set -- jsi hermes package app
require_steps step_ "$@"
ensure_rust
ensure_node_22
mkdir -p "$HOST"

bash scripts/build-mobile.sh js
for step in "$@"; do
  timed "mobile: $step" "step_$step"
done
