#!/usr/bin/env bash
# The costly tests that few changes touch, which CI leaves out. Run them before a release, and after a
# change to dependencies, build scripts, packaging, or code that is for one processor.
#   test-platforms.sh [STEP...]   runs only these of: android ios aarch64 bundles git release
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

# Builds the unoptimised library for a target, and runs a test of how it links.
test_library() (
  apt_install clang llvm python3
  bash scripts/build-mobile.sh js
  bash scripts/build-mobile.sh archive "$1" cross
  ensure_rust_targets "$1"
  ARCHIVE=$TARGET/$1/cross/libzcash_omr_mobile.a node --test "mobile/test/$2"
)

step_android() {
  say "linking the library for Android"
  test_library aarch64-linux-android android.test.mjs
}

step_ios() {
  say "linking the framework for iOS, beside another Rust library"
  test_library aarch64-apple-ios ios.test.mjs
}

step_aarch64() (
  say "vectors, the transforms, a digest and private fetches on aarch64"
  apt_install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  ensure_rust_targets aarch64-unknown-linux-gnu
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
  local package fast=()
  log=$(mktemp)
  trap 'rm -f "$log"' EXIT
  local tests=(addresses carriers
    fft::tests::both_builds_multiply_to_within_four_units_in_the_last_place
    linear::tests::exact::both_builds_give_the_exact_masks_and_the_exact_quadrants_but_near_their_borders
    tests::both_builds_encode_alike_and_fetch_a_burst_in_one_run
    tests::noise_leaves_a_margin_at_the_largest_allowed_sizes)
  # Emulated and unoptimised, the lattice arithmetic would take many minutes.
  for package in fhe-math omr omr-ring pirana tfhe-ntt; do
    fast+=(--config "profile.cross.package.$package.opt-level=2")
  done
  cargo test --profile cross --target aarch64-unknown-linux-gnu --locked "${fast[@]}" \
    --package zcash-omr-mobile --package omr --package omr-ring --package pirana --lib --test vectors \
    -- --exact "${tests[@]}" | tee "$log"
  [ "$(grep -c '\.\.\. ok$' "$log")" = ${#tests[@]} ] || die "one of these tests is gone: ${tests[*]}"
)

step_bundles() {
  say "the example app's bundles for Android and iOS"
  bash scripts/test-mobile-app.sh bundles
}

step_git() {
  say "installing from this repository's HEAD"
  bash scripts/test-package.sh git
}

step_release() {
  say "what npm run release makes"
  ANDROID_ABIS=${ANDROID_ABIS:-arm64-v8a} env -u OMR_TEST_BUILD bash scripts/release.sh
  node --test tests/package/release.test.mjs
}

[ $# -gt 0 ] || set -- android ios aarch64 bundles git release
require_steps step_ "$@"
for step in "$@"; do
  timed "platforms: $step" "step_$step"
done
