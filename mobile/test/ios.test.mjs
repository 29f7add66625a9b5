// Links the real library into the iOS framework, and that into an app with a second Rust library.
// LLVM's linker stands in for Apple's, and a list of names for the SDK's libSystem. Nothing is run.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { ARCHIVE, CALLED, compileCaller, isOurs, lld, run, symbols, work } from "./toolchain.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [IOS, SDK_VERSION] = ["15.1", "26.0"];
const [sdk, framework] = [join(work, "sdk"), join(work, "ZcashOmrCore.framework")];
const binary = join(framework, "ZcashOmrCore");

/** As wallets' libraries are built: link-time optimisation puts Rust's runtime in its one object. */
function buildOtherLibrary() {
  const source = `#[no_mangle] pub extern "C" fn other_wallet() -> bool {
    std::panic::catch_unwind(|| panic!("{}", std::process::id())).is_ok()
  }`;
  writeFileSync(join(work, "other.rs"), source);
  const flags = ["--crate-type=staticlib", "--target=aarch64-apple-ios", "-O", "-Clto"];
  run("rustc", [...flags, "other.rs", "-o", "libother.a"], { IPHONEOS_DEPLOYMENT_TARGET: IOS });
}

/** It offers the C names that the archives need, and never one of Rust's or secp256k1's. */
function writeSdk() {
  const names = [ARCHIVE, "libother.a"].flatMap((archive) => {
    const defined = new Set(symbols(archive, "--defined-only", "--extern-only"));
    return symbols(archive, "--undefined-only").filter((name) => !defined.has(name));
  });
  const system = [...new Set(names)].filter((name) => /^_\S+$/.test(name) && !isOurs(name));
  const stub = `--- !tapi-tbd
tbd-version: 4
targets: [arm64-ios]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [arm64-ios]
    symbols: ${JSON.stringify(["dyld_stub_binder", ...system])}
...
`;
  mkdirSync(join(sdk, "usr/lib"), { recursive: true });
  writeFileSync(join(sdk, "usr/lib/libSystem.tbd"), stub);
}

function linkApp(...libraries) {
  const platform = ["-arch", "arm64", "-platform_version", "ios", IOS, SDK_VERSION];
  const inputs = ["app.o", ...libraries, "-syslibroot", sdk, "-lSystem"];
  run(lld("ld64.lld"), [...platform, ...inputs, "--error-limit=0", "-o", "app"]);
}

const plist = (name) =>
  JSON.parse(
    run("python3", [
      "-c",
      "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))",
      join(framework, name),
    ]),
  );

before(() => {
  buildOtherLibrary();
  writeSdk();
  compileCaller(`arm64-apple-ios${IOS}`, [...CALLED, "other_wallet"]);
  run("bash", [here("../../scripts/link-ios-framework.sh"), work, "iphoneos", `arm64=${ARCHIVE}`], {
    IOS_LD: lld("ld64.lld"),
    IOS_LIPO: join(run("llvm-config", ["--bindir"]).trim(), "llvm-lipo"),
    IOS_SDK: sdk,
    IOS_SDK_VERSION: SDK_VERSION,
  });
});

test("as a static library it would clash with the other one", () => {
  assert.throws(() => linkApp("libother.a", ARCHIVE), /duplicate symbol: _?rust_eh_personality/);
});

test("the framework links beside the other library, in either order, and each keeps its runtime", () => {
  const ours = ["-F", work, "-framework", "ZcashOmrCore"];
  for (const libraries of [
    [...ours, "libother.a"],
    ["libother.a", ...ours],
  ]) {
    linkApp(...libraries);
    const imports = run("llvm-nm", ["-m", "--undefined-only", "app"]);
    const taken = Array.from(imports.matchAll(/ _(\S+) \(from ZcashOmrCore\)/g), ([, n]) => n);
    assert.deepEqual(taken.sort(), CALLED);
    assert.ok(symbols("app", "--defined-only").includes("_rust_eh_personality"));
  }
  assert.ok(symbols(binary, "--defined-only").includes("_rust_eh_personality"));
});

test("it exports what the C++ calls and nothing else", () => {
  assert.ok(CALLED.includes("uniffi_zcash_omr_mobile_fn_func_prove_pczt"));
  assert.deepEqual(
    symbols(binary, "--defined-only", "--extern-only"),
    CALLED.map((name) => `_${name}`),
  );
  assert.throws(
    () => linkApp(binary, "-u", "_rust_eh_personality"),
    /undefined symbol: _?rust_eh_personality/,
  );
});

test("it is loaded from the app's bundle, needs only libSystem, and agrees with its Info.plist", () => {
  const loads = run("llvm-objdump", ["--macho", "--dylibs-used", binary]);
  assert.deepEqual(loads.match(/(?<=^\t)\S+/gm), [
    "@rpath/ZcashOmrCore.framework/ZcashOmrCore",
    "/usr/lib/libSystem.B.dylib",
  ]);
  const info = plist("Info.plist");
  const { version } = JSON.parse(readFileSync(here("../package.json"), "utf8"));
  assert.deepEqual(
    [info.CFBundleExecutable, info.CFBundleVersion, info.CFBundleSupportedPlatforms],
    ["ZcashOmrCore", version, ["iPhoneOS"]],
  );
  const headers = run("llvm-objdump", ["--macho", "--private-headers", binary]);
  assert.match(headers, /\bTWOLEVEL\b/);
  assert.equal(/^ *minos (\S+)$/m.exec(headers)[1], info.MinimumOSVersion);
  const helpers = here("../node_modules/react-native/scripts/cocoapods/helpers.rb");
  const [, oldest] = /min_ios_version_supported\s+return '(.+)'/.exec(
    readFileSync(helpers, "utf8"),
  );
  assert.equal(info.MinimumOSVersion, oldest);
});

test("its privacy manifest covers the calls that the App Store wants a reason for", () => {
  const categories = {
    FileTimestamp: /^_(f?stat|fstatat|lstat|f?getattrlist\w*)$/,
    SystemBootTime: /^_mach_absolute_time$/,
    DiskSpace: /^_(f?statv?fs|f?getattrlist(at)?)$/,
  };
  const imports = symbols(binary, "--undefined-only");
  const needed = Object.entries(categories)
    .filter(([, calls]) => imports.some((name) => calls.test(name)))
    .map(([name]) => `NSPrivacyAccessedAPICategory${name}`);
  const declared = plist("PrivacyInfo.xcprivacy").NSPrivacyAccessedAPITypes;
  assert.deepEqual(
    declared.map((entry) => entry.NSPrivacyAccessedAPIType),
    needed,
  );
});
