#!/usr/bin/env bash
# Builds Zebra once, outside the checkout, and prints the path of zebrad.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

VERSION=7.0.0
ROCKSDB_VERSION=10.9.1
PREFIX=$CACHE/zebra-$VERSION

# The tests need only the proof systems to be fast. Leaving the rest unoptimised saves most of
# the build's time.
OPTIMISED=(pasta_curves halo2_proofs halo2_gadgets halo2_poseidon orchard sinsemilla bls12_381
  jubjub blake2b_simd)

# Zebra compiles its own RocksDB, which takes longer than all else. With micromamba, a ready-made
# one is linked instead.
use_prebuilt_rocksdb() {
  have micromamba || return 0
  local lib=$PREFIX/rocksdb/lib
  if compgen -G "$lib/librocksdb.*" >/dev/null ||
    micromamba create -y -q -p "$PREFIX/rocksdb" -c conda-forge "rocksdb=$ROCKSDB_VERSION=*default"; then
    export ROCKSDB_LIB_DIR=$lib SNAPPY_LIB_DIR=$lib RUSTFLAGS="-C link-arg=-Wl,-rpath,$lib"
  else
    say "no ready-made RocksDB; compiling it"
  fi
}

build() {
  say "building Zebra $VERSION into $PREFIX; this happens once, and takes ten minutes or more"
  ensure_rust
  apt_install build-essential clang libclang-dev protobuf-compiler libprotobuf-dev
  use_prebuilt_rocksdb

  local package profile=()
  for package in "${OPTIMISED[@]}"; do
    profile+=(--config "profile.release.package.$package.opt-level=2"
      --config "profile.release.package.$package.codegen-units=1")
  done
  export CARGO_PROFILE_RELEASE_{OPT_LEVEL=0,LTO=off,DEBUG=false,CODEGEN_UNITS=16}
  unset CARGO_TARGET_DIR
  cargo install --locked --force "zebrad@$VERSION" --root "$PREFIX" \
    --no-default-features --features release_max_level_info "${profile[@]}"
}

"$PREFIX/bin/zebrad" --version >/dev/null 2>&1 || build >&2
echo "$PREFIX/bin/zebrad"
