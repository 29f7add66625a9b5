#!/usr/bin/env bash
# Tests react-native-zcash-omr as far as Linux can without a phone.
#   test-mobile.sh [STEP...]   runs only these of: targets aarch64 jsi hermes package app
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

HOST=$(dirname "$BIN")/jsi-host

step_jsi() {
  say "the conformance suite, through JSI"
  apt_install g++ make pkg-config libjavascriptcoregtk-4.1-dev
  build_targets --lib --bin omr-detector --bin demo-chain
  make --silent --jobs "$(nproc)" --directory tests/jsi-host OUT="$HOST"
  node tests/jsi-host/run.mjs "$HOST/jsi-host"
}

step_targets() {
  say "static libraries for Android and iOS"
  local target
  for target in aarch64-linux-android aarch64-apple-ios; do
    (
      ensure_rust_targets $target
      cargo rustc --package zcash-omr-mobile --lib --crate-type staticlib --profile cross --target $target --locked
    )
  done
}

step_aarch64() (
  say "vectors, a digest and a PIRANA round trip on aarch64"
  apt_install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  ensure_rust_targets aarch64-unknown-linux-gnu
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
  local package fast=() log=$HOST/aarch64.log
  local tests=(addresses carriers
    tests::an_entry_that_cannot_be_placed_is_reported_and_the_rest_arrive
    linear::tests::the_digest_finds_exactly_the_recipients_rows)
  # Emulated and unoptimised, the lattice arithmetic would take many minutes.
  for package in fhe-math omr omr-ring pirana tfhe-ntt; do
    fast+=(--config "profile.cross.package.$package.opt-level=2")
  done
  cargo test --profile cross --target aarch64-unknown-linux-gnu --locked "${fast[@]}" \
    --package zcash-omr-mobile --package omr --package pirana --lib --test vectors \
    -- --exact "${tests[@]}" | tee "$log"
  [ "$(grep -c '\.\.\. ok$' "$log")" = ${#tests[@]} ] || die "one of these tests is gone: ${tests[*]}"
)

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

[ $# -gt 0 ] || set -- targets aarch64 jsi hermes package app
for step in "$@"; do
  declare -F "step_$step" >/dev/null || die "there is no step $step"
done
ensure_rust
have patch || apt_install patch
ensure_node_22
mkdir -p "$HOST"

# From cold, compiling the bindings' generator keeps one core busy for minutes. The steps that need
# no bindings use the other meanwhile.
bash scripts/build-mobile.sh js &
building=$!
trap wait EXIT
for step in "$@"; do
  if [ -n "$building" ] && [ "$step" != targets ] && [ "$step" != aarch64 ]; then
    wait "$building"
    building=
  fi
  "step_$step"
done
[ -z "$building" ] || wait "$building"
