// Checks what `expo export --source-maps` made for phones: node check-bundles.js FOLDER

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The first eight bytes of Hermes bytecode. */
const HERMES_MAGIC = "c61fbc03c103191f";

const NEEDED = [
  "/react-native-zcash-omr/dist/index.js",
  "/react-native-zcash-omr/dist/react.js",
  "/expo-secure-store/",
  "/expo-sqlite/",
  "/expo-camera/",
];
/** Hermes has no WebAssembly, and the package promises to need no polyfill. */
const UNWANTED = ["/node_modules/zcash-omr/", "/zxing-wasm/", "/node_modules/buffer/", "/pngjs/"];

const folder = process.argv[2];
const { fileMetadata } = JSON.parse(readFileSync(join(folder, "metadata.json"), "utf8"));

for (const platform of ["android", "ios"]) {
  const path = join(folder, fileMetadata[platform].bundle);
  const bytecode = readFileSync(path);
  assert.equal(bytecode.toString("hex", 0, 8), HERMES_MAGIC, `${path} is not Hermes bytecode`);
  const { sources } = JSON.parse(readFileSync(`${path}.map`, "utf8"));
  const holds = (part) => sources.some((source) => source.includes(part));
  for (const part of NEEDED) assert(holds(part), `the ${platform} bundle lacks ${part}`);
  for (const part of UNWANTED) assert(!holds(part), `the ${platform} bundle holds ${part}`);
  console.log(`${platform}: ${sources.length} modules, ${bytecode.length} B of Hermes bytecode`);
}
