// Takes the programs out of a page. A program's file is a code block that names it: ```js file=shop.mjs

import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { ROOT } from "../package/run.mjs";
import { nodesOf, read } from "./repository.mjs";

/** A page's files, by name. Blocks with the same name are joined in the page's order. */
function filesOf(page) {
  const files = new Map();
  for (const { meta, value } of nodesOf(read(page), "code")) {
    const name = /^file=(\S+)$/.exec(meta ?? "")?.[1];
    if (name) files.set(name, `${files.get(name) ?? ""}${value}\n`);
  }
  if (files.size === 0) throw new Error(`${page} has no program`);
  return files;
}

/** Writes a page's files into a folder. */
export async function extract(page, folder) {
  for (const [name, text] of filesOf(page)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
  }
}

/** A folder that lasts as long as the test `t`, with a page's files and the workspace's npm packages. */
export async function projectOf(t, page) {
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-guide-"));
  t.after(() => rm(folder, { recursive: true, force: true }));
  await symlink(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await extract(page, folder);
  return folder;
}

/** What a page says that its program prints: its first `text` block. */
export const printedIn = (page) =>
  `${nodesOf(read(page), "code").find(({ lang }) => lang === "text").value}\n`;
