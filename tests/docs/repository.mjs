// The repository's files, and the parts of a Markdown text.

import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";

import Slugger from "github-slugger";
import { toString } from "mdast-util-to-string";
import { remark } from "remark";
import remarkGfm from "remark-gfm";
import { visit } from "unist-util-visit";

import { ROOT } from "../package/run.mjs";

export const read = (path) => readFileSync(join(ROOT, path), "utf8");

/** The path of every file that git does not ignore, but for symbolic links. */
export function allFiles() {
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  return execFileSync("git", listing, { cwd: ROOT, encoding: "utf8" })
    .split("\0")
    .filter((path) => lstatSync(join(ROOT, path), { throwIfNoEntry: false })?.isFile());
}

/** A text's nodes of one type, or of any in a list. */
export function nodesOf(markdown, type) {
  const nodes = [];
  visit(remark().use(remarkGfm).parse(markdown), type, (node) => {
    nodes.push(node);
  });
  return nodes;
}

/** The ids by which links name a text's headings. */
export function headingsOf(markdown) {
  const slugger = new Slugger();
  return nodesOf(markdown, "heading").map((heading) => slugger.slug(toString(heading)));
}
