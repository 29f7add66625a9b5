// The links of every page, and the pages that source files name. The API reference checks its own.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { ROOT } from "../package/run.mjs";
import { allFiles, headingsOf, nodesOf, read } from "./repository.mjs";

const tracked = allFiles();

const parse = (markdown) => ({
  headings: headingsOf(markdown),
  links: nodesOf(markdown, ["link", "image", "definition"]).map(({ url }) => url),
  hasProgram: nodesOf(markdown, "code").some(({ meta }) => meta?.startsWith("file=")),
});

const pages = new Map(
  tracked.filter((path) => path.endsWith(".md")).map((path) => [path, parse(read(path))]),
);

/** Where a link of the page `from` leads: a path from the repository's root, and a heading. */
function targetOf(from, link) {
  const [path, heading] = decodeURI(link).split("#");
  return [path ? join(dirname(from), path) : from, heading];
}

/** Tests have no network, so a link to the web is only parsed. */
function works(from, link) {
  if (/^[a-z]+:/.test(link)) return URL.canParse(link) && /^(https|mailto):/.test(link);
  const [path, heading] = targetOf(from, link);
  if (heading !== undefined) return pages.get(path)?.headings.includes(heading) ?? false;
  return existsSync(join(ROOT, path));
}

test("a link works only if its file and its heading are there", () => {
  const links = ["../README.md#install", "../README.md#nowhere", "nowhere.md", "http://z.cash"];
  const verdicts = links.map((link) => works("docs/security.md", link));
  assert.deepEqual(verdicts, [true, false, false, false]);
});

test("every link of every page works", () => {
  const broken = [...pages].flatMap(([path, { links }]) =>
    links.filter((link) => !works(path, link)).map((link) => `${path}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("every page that a comment or a message names is there", () => {
  const sources = tracked.filter((path) => /\.(rs|tsx?|m?js|sh|py|toml|service)$/.test(path));
  const broken = sources.flatMap((path) =>
    (read(path).match(/\b(docs|zip-drafts)\/[\w/-]+\.md(#[\w-]+)?/g) ?? [])
      .filter((link) => !works("README.md", link))
      .map((link) => `${path}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the README links every page of the manual", () => {
  const linked = pages.get("README.md").links.map((link) => targetOf("README.md", link)[0]);
  const manual = [...pages.keys()].filter((path) => /^docs\/(guides\/)?[^/]+$/.test(path));
  const unlinked = manual.filter((path) => !linked.includes(path));
  assert.deepEqual(unlinked, []);
});

test("every guide has a program, and a test names every page that has one", () => {
  const tests = tracked.filter((path) => /^(tests\/docs|mobile\/test)\//.test(path));
  const text = tests.map(read).join("\n");
  const faults = [...pages].filter(([path, { hasProgram }]) =>
    hasProgram ? !text.includes(`${path}"`) : path.startsWith("docs/guides/"),
  );
  assert.deepEqual([...new Map(faults).keys()], []);
});
