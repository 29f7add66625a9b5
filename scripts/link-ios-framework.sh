#!/usr/bin/env bash
# Links Rust archives into ZcashOmrCore.framework, a dynamic framework that exports only what the
# package's C++ calls. Rust's runtime stays inside it, so an app can link another Rust library too.
#   link-ios-framework.sh FOLDER iphoneos|iphonesimulator ARCH=ARCHIVE...
# It uses Xcode's tools and SDK, unless IOS_LD, IOS_LIPO, IOS_SDK and IOS_SDK_VERSION name others.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

[ $# -ge 3 ] || die "usage: link-ios-framework.sh FOLDER iphoneos|iphonesimulator ARCH=ARCHIVE..."
NAME=ZcashOmrCore
INFO=mobile/ios/framework/Info.plist
minimum=$(sed -n '/>MinimumOSVersion</{n;s/[^0-9.]//gp;}' $INFO)
framework=$1/$NAME.framework
sdk=$2
case $sdk in
  iphoneos) platform=ios bundle_platform=iPhoneOS ;;
  iphonesimulator) platform=ios-simulator bundle_platform=iPhoneSimulator ;;
  *) die "$sdk is not iphoneos or iphonesimulator" ;;
esac
IOS_LD=${IOS_LD:-$(xcrun --sdk "$sdk" --find ld)}
IOS_LIPO=${IOS_LIPO:-$(xcrun --sdk "$sdk" --find lipo)}
IOS_SDK=${IOS_SDK:-$(xcrun --sdk "$sdk" --show-sdk-path)}
IOS_SDK_VERSION=${IOS_SDK_VERSION:-$(xcrun --sdk "$sdk" --show-sdk-version)}
# A bundle's version is only numbers.
version=$(node -p 'require("./mobile/package.json").version.split(/[-+]/)[0]')

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The linker takes from an archive what these need, and fails if one is missing.
grep -oE '(uniffi|ffi)_zcash_omr_mobile_[a-z0-9_]+' mobile/generated/cpp/zcash_omr.cpp |
  sort -u | sed 's/^/_/' >"$work/exports"

for slice in "${@:3}"; do
  "$IOS_LD" -dylib -arch "${slice%%=*}" -platform_version $platform "$minimum" "$IOS_SDK_VERSION" \
    -syslibroot "$IOS_SDK" -install_name "@rpath/$NAME.framework/$NAME" -application_extension \
    -exported_symbols_list "$work/exports" -dead_strip "${slice#*=}" -lSystem -o "$work/${slice%%=*}.dylib"
done

rm -rf "$framework"
mkdir -p "$framework"
"$IOS_LIPO" -create "$work"/*.dylib -output "$framework/$NAME"
cp mobile/ios/framework/PrivacyInfo.xcprivacy "$framework/"
sed -e "s/@NAME@/$NAME/" -e "s/@VERSION@/$version/" \
  -e "s/@PLATFORM@/$bundle_platform/" $INFO >"$framework/Info.plist"
