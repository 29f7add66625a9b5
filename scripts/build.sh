#!/usr/bin/env bash
# Builds the npm package zcash-omr into sdk-wasm/dist.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

GENERATED=sdk-wasm/generated
COMPILED=$TARGET/wasm32-unknown-unknown/small

# The command must be of the same version as the library. It does little work, so it is not optimised.
ensure_wasm_bindgen() {
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  PATH="$CACHE/wasm-bindgen-$version/bin:$PATH"
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] ||
    CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 \
      cargo install wasm-bindgen-cli --version "$version" --no-default-features --debug --bin wasm-bindgen \
      --root "$CACHE/wasm-bindgen-$version"
}

# librustzcash links libsecp256k1, which is C. Neither gcc nor Apple's clang compiles that to WebAssembly.
ensure_clang() {
  export CC_wasm32_unknown_unknown=${CC_wasm32_unknown_unknown:-clang}
  export AR_wasm32_unknown_unknown=${AR_wasm32_unknown_unknown:-llvm-ar}
  has_clang() {
    have "$AR_wasm32_unknown_unknown" && [[ $("$CC_wasm32_unknown_unknown" --print-targets 2>/dev/null) == *wasm32* ]]
  }
  has_clang || apt_install clang llvm
  has_clang || die "LLVM's clang and llvm-ar must be on PATH. On macOS: brew install llvm"
}

# Makes a compiled module's JavaScript glue, and the WASM that is shipped.
finish_module() {
  local compiled=$COMPILED/wasm-$1.wasm wasm=$GENERATED/$1_bg.wasm sum
  # Most changes to the sources leave most modules as they were.
  sum=$(cat "$compiled" scripts/build.sh sdk-wasm/build/* package-lock.json | cksum)
  [ "$(cat "$GENERATED/$1.sum" 2>/dev/null)" != "$sum" ] || return 0
  rm -f "$GENERATED/$1.sum"
  # The glue is given its module, so bundlers must not look for a file.
  wasm-bindgen "$compiled" --target web --omit-default-module-path --out-dir $GENERATED --out-name "$1"
  node sdk-wasm/build/optimise.mjs "$wasm"
  echo "$sum" >"$GENERATED/$1.sum"
}

build_modules() {
  ensure_rust_targets wasm32-unknown-unknown
  ensure_clang
  ensure_wasm_bindgen
  # Panic messages hold source paths, which should not name the machine that built the package.
  RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" \
    cargo build --package zcash-omr-wasm --bins --profile small --target wasm32-unknown-unknown --locked
  # The largest takes as long as the others together.
  finish_module send &
  local module send=$!
  for module in wallet keyless directory vault; do finish_module $module; done
  wait $send
}

ensure_node_modules
mkdir -p $GENERATED

# Each stamp has the time at which its step began, so that a file that changed during the step is not missed.
if ! is_current $GENERATED/compiled scripts/build.sh Cargo.{toml,lock} components/*/src protocol/src sdk-wasm/build \
  sdk-{core,send,bridge,wasm}/{src,Cargo.toml}; then
  touch $GENERATED/began
  build_modules
  mv $GENERATED/began $GENERATED/compiled
fi

cp LICENSE-APACHE LICENSE-MIT sdk-wasm/
if [ ! -d sdk-wasm/dist ] || ! is_current $GENERATED/bundled $GENERATED/*.sum sdk-bridge/ts sdk-wasm/{ts,*.json,*.ts} ./*.json; then
  touch $GENERATED/began
  npm exec --workspace zcash-omr -- tsup --silent
  # Only now, so that a program that is using the package never finds a file missing.
  find sdk-wasm/dist -type f ! -newer $GENERATED/began -delete
  mv $GENERATED/began $GENERATED/bundled
fi
