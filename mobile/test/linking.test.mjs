// What an app's build tools make of the packed package, short of running Gradle or Xcode.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

const NAME = "react-native-zcash-omr";
const mobile = fileURLToPath(new URL("..", import.meta.url));
const app = realpathSync(mkdtempSync(join(tmpdir(), "zcash-omr-app-")));
const installed = join(app, "node_modules", NAME);

const run = (command, args, cwd = app) => execFileSync(command, args, { cwd, encoding: "utf8" });
const tool = (path, ...args) => run("node", [join(mobile, "node_modules", path), ...args]);
const read = (...path) => readFileSync(join(...path), "utf8");

before(() => {
  mkdirSync(installed, { recursive: true });
  const tarball = run("npm", ["pack", "--silent", "--pack-destination", app], mobile).trim();
  run("tar", ["-xzf", tarball, "-C", installed, "--strip-components=1"]);
  symlinkSync(join(mobile, "node_modules/react-native"), join(app, "node_modules/react-native"));
  const manifest = { name: "app", dependencies: { [NAME]: "*", "react-native": "*" } };
  writeFileSync(join(app, "package.json"), JSON.stringify(manifest));
});
after(() => rmSync(app, { recursive: true }));

function autolink(platform) {
  const resolver = "expo-modules-autolinking/bin/expo-modules-autolinking.js";
  const config = JSON.parse(
    tool(resolver, "react-native-config", "--json", "--platform", platform),
  );
  return config.dependencies[NAME].platforms[platform];
}

function generateSpecs(platform) {
  const [schema, output] = [join(app, `${platform}.json`), join(app, platform)];
  const { codegenConfig: config } = JSON.parse(read(installed, "package.json"));
  const combine = "@react-native/codegen/lib/cli/combine/combine-js-to-schema-cli.js";
  tool(combine, "--platform", platform, schema, join(installed, config.jsSrcsDir));
  const options = {
    platform,
    schemaPath: schema,
    outputDir: output,
    libraryName: config.name,
    javaPackageName: config.android.javaPackageName,
    libraryType: config.type,
  };
  tool(
    "react-native/scripts/generate-specs-cli.js",
    ...Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]),
  );
  return output;
}

test("autolinking finds the Android package", () => {
  const { sourceDir, packageImportPath, packageInstance, libraryName } = autolink("android");
  assert.deepEqual(
    [sourceDir, packageImportPath, packageInstance, libraryName],
    [
      join(installed, "android"),
      "import com.zcashomr.ZcashOmrPackage;",
      "new ZcashOmrPackage()",
      "ZcashOmrSpec",
    ],
  );
});

test("autolinking finds the pod", () => {
  assert.equal(autolink("ios").podspecPath, join(installed, `${NAME}.podspec`));
});

test("React Native's code generator makes what the Java and Objective-C++ build on", () => {
  const java = read(generateSpecs("android"), "java/com/zcashomr/NativeZcashOmrSpec.java");
  assert.match(java, /public static final String NAME = "ZcashOmr"/);
  const header = read(generateSpecs("ios"), "ZcashOmrSpec/ZcashOmrSpec.h");
  assert.match(header, /@protocol NativeZcashOmrSpec /);
  assert.match(header, /class JSI_EXPORT NativeZcashOmrSpecJSI /);
});

test("the package holds its entries, and C++ that needs no header but React Native's", () => {
  const { exports } = JSON.parse(read(installed, "package.json"));
  for (const path of [exports["."], exports["./react"]].flatMap(Object.values)) {
    assert.ok(existsSync(join(installed, path)), path);
  }
  const react = join(app, "node_modules/react-native/ReactCommon");
  const folders = ["generated/cpp", react, `${react}/jsi`, `${react}/callinvoker`];
  const sources = ["cpp/ZcashOmrInstaller.cpp", "generated/cpp/zcash_omr.cpp"];
  run(
    "c++",
    ["-std=c++20", "-M", ...folders.map((folder) => `-I${folder}`), ...sources],
    installed,
  );
});
