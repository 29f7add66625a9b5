#!/usr/bin/env bash
# Builds the npm package react-native-zcash-omr in mobile/.
#   build-mobile.sh [all [ABI...]]    js and android, and on macOS ios
#   build-mobile.sh tools             only installs what `js` needs
#   build-mobile.sh js                the bindings, and dist/
#   build-mobile.sh android [ABI...]  libs/android/, which needs no NDK
#   build-mobile.sh ios               libs/ZcashOmrCore.xcframework, which needs Xcode
#   build-mobile.sh archive TARGET [PROFILE]   only the static library for one Rust target, in cargo's folder
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

UBRN=mobile/node_modules/uniffi-bindgen-react-native
ARCHIVE=libzcash_omr_mobile.a
IPHONEOS_DEPLOYMENT_TARGET=$(sed -n '/>MinimumOSVersion</{n;s/[^0-9.]//gp;}' mobile/ios/framework/Info.plist)
export IPHONEOS_DEPLOYMENT_TARGET

# The generator comes as source in its npm package.
install_tools() {
  ensure_rust
  ensure_node_22
  (cd mobile && ensure_node_modules)
  local prefix
  prefix=$CACHE/ubrn-$(node -p "require('./$UBRN/package.json').version")
  GENERATOR=$prefix/bin/uniffi-bindgen-react-native
  [ -x "$GENERATOR" ] ||
    CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 cargo install --path $UBRN/crates/ubrn_cli \
      --debug --no-default-features --root "$prefix" --target-dir "$TARGET/ubrn"
}

generate_bindings() {
  local stamp=mobile/generated/cpp/LICENSE library=$BIN/libzcash_omr_mobile.so
  is_current $stamp mobile/{src,Cargo.toml,uniffi.toml,*.patch,package-lock.json} && return 0
  [ "$(uname)" != Darwin ] || library=${library%.so}.dylib
  # Tests have built the whole workspace already.
  if [ -n "${OMR_TEST_BUILD:-}" ]; then build_targets --lib; else cargo build --locked --package zcash-omr-mobile; fi
  rm -rf mobile/generated
  "$GENERATOR" generate jsi bindings --library --no-format \
    --ts-dir mobile/generated/ts --cpp-dir mobile/generated/cpp "$library"
  # With its headers in the package, apps need not install the generator.
  cp $UBRN/cpp/includes/*.h mobile/generated/cpp/
  have patch || apt_install patch
  patch --quiet mobile/generated/cpp/UniffiString.h mobile/UniffiString.patch
  cp $UBRN/LICENSE $stamp
}

build_js() {
  ensure_node_modules
  install_tools
  generate_bindings
  cp LICENSE-APACHE LICENSE-MIT mobile/
  local stamp=mobile/generated/bundled
  [ -d mobile/dist ] && is_current $stamp sdk-bridge/ts sdk-wasm/build mobile/{ts,spec,*.json,*.ts} ./*.json && return 0
  rm -f $stamp
  (cd mobile && ../node_modules/.bin/tsup --silent)
  touch $stamp
}

# secp256k1 is C, and needs only memcpy and its kin, for which its crate has headers. So any clang builds
# it for any phone, with no NDK or SDK. -nostdlibinc keeps this machine's own headers out.
use_clang_for() {
  have clang || apt_install clang
  have llvm-ar || [ "$(uname)" = Darwin ] || apt_install llvm
  export "CC_${1//-/_}=clang" "CFLAGS_${1//-/_}=-ffreestanding -nostdlibinc"
  export "AR_${1//-/_}=$(command -v llvm-ar || command -v ar)"
  # For iOS the cc crate wants an SDK's folder even so.
  if [[ $1 == *-apple-* ]] && ! have xcrun; then
    export SDKROOT=$CACHE/no-sdk
    mkdir -p "$SDKROOT"
  fi
}

# Builds $ARCHIVE for a Rust target and a profile, in cargo's folder for those.
build_archive() (
  ensure_rust_targets "$1"
  use_clang_for "$1"
  # Panic messages hold source paths, which should not name the machine that built the package.
  RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" \
    cargo rustc --package zcash-omr-mobile --lib --crate-type staticlib --profile "${2:-small}" --target "$1" --locked
)

build_android() {
  local abi target
  [ $# -gt 0 ] || set -- arm64-v8a armeabi-v7a x86 x86_64
  for abi in "$@"; do
    case $abi in
      arm64-v8a) target=aarch64-linux-android ;;
      armeabi-v7a) target=armv7-linux-androideabi ;;
      x86) target=i686-linux-android ;;
      x86_64) target=x86_64-linux-android ;;
      *) die "$abi is not one of arm64-v8a, armeabi-v7a, x86 and x86_64" ;;
    esac
    build_archive $target
    mkdir -p "mobile/libs/android/$abi"
    cp "$TARGET/$target/small/$ARCHIVE" "mobile/libs/android/$abi/"
  done
}

build_ios() {
  have xcodebuild || die "the iOS framework needs Xcode"
  install_tools
  generate_bindings
  local target xcframework=mobile/libs/ZcashOmrCore.xcframework frameworks=$TARGET/ios-frameworks
  for target in aarch64-apple-ios aarch64-apple-ios-sim x86_64-apple-ios; do
    build_archive $target
  done
  bash scripts/link-ios-framework.sh "$frameworks/device" iphoneos \
    arm64="$TARGET/aarch64-apple-ios/small/$ARCHIVE"
  bash scripts/link-ios-framework.sh "$frameworks/simulator" iphonesimulator \
    arm64="$TARGET/aarch64-apple-ios-sim/small/$ARCHIVE" x86_64="$TARGET/x86_64-apple-ios/small/$ARCHIVE"
  rm -rf $xcframework
  xcodebuild -create-xcframework -output $xcframework \
    -framework "$frameworks/device/ZcashOmrCore.framework" -framework "$frameworks/simulator/ZcashOmrCore.framework"
}

case ${1:-all} in
  tools) install_tools ;;
  js) build_js ;;
  android) build_android "${@:2}" ;;
  ios) build_ios ;;
  archive) build_archive "${2:?name a Rust target}" "${3:-}" ;;
  all)
    build_js
    build_android "${@:2}"
    if have xcodebuild; then build_ios; else say "no Xcode here, so the package will not link on iOS"; fi
    ;;
  *) die "usage: build-mobile.sh [all [ABI...] | tools | js | android [ABI...] | ios | archive TARGET [PROFILE]]" ;;
esac
