#!/usr/bin/env bash
# Builds the npm package zcash-omr into sdk-wasm/dist.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_node_modules

sources=(scripts/build.sh Cargo.toml Cargo.lock components/*/src protocol/src sdk-core/src sdk-bridge/src sdk-wasm/src sdk-wasm/Cargo.toml)
# The last of the modules to be built.
wasm=sdk-wasm/generated/vault_bg.wasm
if [ ! -f $wasm ] || [ -n "$(find "${sources[@]}" -newer $wasm -print -quit)" ]; then
  ensure_rust_targets wasm32-unknown-unknown
  # These two tools do little work, so they are built in the quickest way, or not at all.
  export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
  PATH="$PATH:$CACHE/wasm-pack/bin"
  have wasm-pack ||
    { have micromamba && micromamba create -y -q -p "$CACHE/wasm-pack" -c conda-forge --no-deps wasm-pack=0.14.0 >&2; } ||
    cargo install wasm-pack --version 0.14.0 --locked --debug --root "$CACHE"
  # The command must be of the same version as the library.
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  PATH="$CACHE/wasm-bindgen-$version/bin:$PATH"
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] ||
    cargo install wasm-bindgen-cli --version "$version" --no-default-features --debug --bin wasm-bindgen \
      --root "$CACHE/wasm-bindgen-$version"
  # Panic messages hold source paths, which should not name the machine that built the package.
  export RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
  for module in wallet directory vault; do
    wasm-pack build sdk-wasm --profile small --target web --mode no-install --no-pack \
      --out-dir generated --out-name $module -- --locked --no-default-features --features $module
    # WebAssembly has no wide multiplication, and LLVM calls a function for each: a third of a wallet's time.
    # This inlines it, and no function of Rust's. A higher level could turn constant-time code into branches.
    npx wasm-opt --no-inline='*::*' --always-inline-max-function-size 90 --optimize-level 1 \
      --inlining-optimizing --strip-debug --strip-producers --strip-target-features \
      sdk-wasm/generated/${module}_bg.wasm --output sdk-wasm/generated/${module}_bg.wasm
  done
  touch $wasm
fi

cp LICENSE-APACHE LICENSE-MIT sdk-wasm/
stamp=sdk-wasm/generated/bundled
if [ ! -d sdk-wasm/dist ] || ! is_current $stamp $wasm sdk-bridge/ts sdk-wasm/{ts,*.json,*.ts} ./*.json; then
  rm -f $stamp
  npm exec --workspace zcash-omr -- tsup --silent
  touch $stamp
fi
