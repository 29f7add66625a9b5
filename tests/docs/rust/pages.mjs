// What the tests of this crate's programs share.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { ROOT } from "../../package/run.mjs";

/** The folder of the built programs. */
export const BIN = process.env.BIN ?? join(ROOT, "target/debug");

/** What a page says that its program prints: its first `text` block. */
export async function printedIn(page) {
  return /^```text\n(.*?)^```$/ms.exec(await readFile(join(ROOT, page), "utf8"))[1];
}
