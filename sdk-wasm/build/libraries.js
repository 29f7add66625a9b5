// The libraries that are bundled into the npm packages. They cannot be dependencies: they are ES modules
// only, which Jest does not load, and some need `TextDecoder` as soon as they are imported.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Those in both packages. */
export const BRIDGE_LIBRARIES = ["@noble/hashes", "fast-png", "fflate", "iobuffer"];
/** Those in zcash-omr. */
export const LIBRARIES = [
  ...BRIDGE_LIBRARIES,
  "@exodus/bytes",
  "atomically",
  "idb",
  "stubborn-fs",
  "stubborn-utils",
];

export const ALIASES = { "when-exit": here("no-exit-hook.js") };

/** The text that must ship with copies of these libraries. */
export function licences(names) {
  const notices = names.map((name) => {
    const folder = here(`../../node_modules/${name}`);
    const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `# ${name}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  return notices.join("\n");
}
