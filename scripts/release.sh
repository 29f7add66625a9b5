#!/usr/bin/env bash
# Makes what users install, in release/. It publishes nothing.
#   release.sh [PART...]   makes only these of: npm mobile binaries crates
# ANDROID_ABIS limits the phones' tarball to some processors, as in ANDROID_ABIS="arm64-v8a x86_64".
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
use_release_profile

OUT=$ROOT/release

make_npm() {
  build_wasm_package
  rm -f "$OUT"/zcash-omr-*.tgz
  npm pack --silent --workspace zcash-omr --pack-destination "$OUT"
}

make_mobile() {
  # Libraries of an earlier build must not get into the tarball.
  rm -rf mobile/libs "$OUT"/react-native-zcash-omr-*.tgz
  # shellcheck disable=SC2086 # A list.
  bash scripts/build-mobile.sh all ${ANDROID_ABIS:-}
  (cd mobile && npm pack --silent --pack-destination "$OUT")
}

make_binaries() {
  local features packages=(--package zcash-omr-detector --package omr-wallet --package demo-chain)
  ensure_rust
  # Cargo merges the features of all that it builds, so one careless dependency would turn these on.
  features=$(cargo tree --locked "${packages[@]}" --edges normal --prefix none --format '{p} {f}')
  if grep -E '[ ,]insecure\b|^pasta_curves .*[ ,]asm\b' <<<"$features" >&2; then
    die "the features above are for tests, and must not be shipped"
  fi
  cargo build --release --locked "${packages[@]}"
  rm -rf "${OUT:?}/bin"
  mkdir "$OUT/bin"
  cp "$BIN"/{omr-detector,omr-wallet,demo-chain} LICENSE-* detector/omr-detector.service "$OUT/bin/"
}

# Cargo builds each crate from its package, as a user's cargo would.
make_crates() (
  local name packages=()
  ensure_rust
  for name in $(published_crates); do packages+=(--package "$name"); done
  # In a folder that it has used before, cargo would check against the earlier packages of the same version.
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  rm -rf "$OUT/crates"
  CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 cargo package --locked --target-dir "$work" "${packages[@]}"
  mkdir "$OUT/crates"
  cp "$work"/package/*.crate "$OUT/crates/"
)

[ $# -gt 0 ] || set -- npm mobile binaries crates
require_steps make_ "$@"
mkdir -p "$OUT"
for part in "$@"; do
  timed "release: $part" "make_$part"
done
say "release/ now has"
find release -type f | sort
