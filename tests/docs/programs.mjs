// Takes the programs out of a page. A program's file is a code block that names it: ```js file=shop.mjs

import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { remark } from "remark";
import { visit } from "unist-util-visit";

import { ROOT } from "../package/run.mjs";

/** A page's files, by name. Blocks with the same name are joined in the page's order. */
export async function filesOf(page) {
  const files = new Map();
  visit(remark().parse(await readFile(join(ROOT, page), "utf8")), "code", ({ meta, value }) => {
    const name = /^file=(\S+)$/.exec(meta ?? "")?.[1];
    if (name) files.set(name, `${files.get(name) ?? ""}${value}\n`);
  });
  if (files.size === 0) throw new Error(`${page} has no program`);
  return files;
}

/** Writes a page's files into a folder. */
export async function extract(page, folder) {
  for (const [name, text] of await filesOf(page)) {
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
