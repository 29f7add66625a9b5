// The Rust modules' opening comments, and their links into the drafts. rustdoc checks that a link's
// module exists, but not its heading, and it passes over private modules.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT } from "../package/run.mjs";
import { allFiles, headingsOf, nodesOf, read } from "./repository.mjs";

const DRAFTS_MODULE = "protocol/src/drafts.rs";
/** One draft in that module: its doc comment, the file that it includes, and its name. */
const INCLUSION = /((?:^\/\/\/.*\n)+)#\[[^"]*include_str!\("([^"]+)"\)[^\]]*\]\npub mod (\w+)/gm;
const SECTION_LINK = /\bdrafts::(\w+)#([^\s)\]>]*)/g;
const TEST_MODULE = /[/_]tests(\.rs$|\/)/;

/** The Markdown in a run of `///` or `//!` lines. */
const markdownOf = (comment) => comment.replace(/^\/\/[/!] ?/gm, "");

/** Where a text's links lead. As in Markdown, a label's first definition counts. */
function targetsOf(markdown) {
  const definitions = nodesOf(markdown, "definition");
  return nodesOf(markdown, ["link", "linkReference"]).map(
    (link) => link.url ?? definitions.find(({ identifier }) => identifier === link.identifier).url,
  );
}

const tracked = allFiles();
const rustFiles = tracked.filter((path) => path.endsWith(".rs"));

/** Each draft by its module's name, with the text that rustdoc renders and its headings' ids. */
const drafts = new Map(
  [...read(DRAFTS_MODULE).matchAll(INCLUSION)].map(([, comment, file, name]) => {
    const text = markdownOf(comment) + read(join(DRAFTS_MODULE, "..", file));
    return [name, { text, ids: headingsOf(text) }];
  }),
);

test("the reference includes every draft, and the page on formats", () => {
  const files = tracked.filter((path) => /^zip-drafts\/.*\.md$/.test(path));
  const texts = [...drafts.values()].map(({ text }) => text);
  const isIncluded = (path) => texts.some((text) => text.endsWith(read(path)));
  const missing = [...files, "docs/formats.md"].filter((path) => !isIncluded(path));
  assert.deepEqual(missing, []);
});

test("each module opens with its purpose, and links its part of a draft or says `no draft`", () => {
  const modules = rustFiles.filter(
    (path) => /^(protocol|sdk-core)\/src\//.test(path) && !TEST_MODULE.test(path),
  );
  assert.ok(modules.includes("sdk-core/src/lib.rs") && modules.includes("protocol/src/lib.rs"));
  const faults = modules.flatMap((path) => {
    const opening = markdownOf(/^(\/\/!.*\n)*/.exec(read(path))[0]);
    if (!opening.trim()) return `${path} does not open with a //! comment`;
    const hasLink = targetsOf(opening).some((target) => target.match(SECTION_LINK));
    if (hasLink || /\bno\s+draft\b/i.test(opening)) return [];
    return `${path} neither links a section of a draft nor says "no draft"`;
  });
  assert.deepEqual(faults, []);
});

test("each link from Rust into a draft names one of its headings", () => {
  const broken = rustFiles.flatMap((path) =>
    [...read(path).matchAll(SECTION_LINK)]
      .filter(([, name, id]) => !drafts.get(name)?.ids.includes(id))
      .map(([link]) => `${path}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the drafts' own links also work in the reference, which has no other files", () => {
  const broken = [...drafts].flatMap(([name, { text, ids }]) =>
    targetsOf(text)
      .filter((target) => !/^(https?:\/\/|crate::drafts::)/.test(target))
      .filter((target) => !ids.some((id) => target === `#${id}`))
      .map((target) => `${name} links ${target}: name it in code, or see ${DRAFTS_MODULE}`),
  );
  assert.deepEqual(broken, []);
});

test("the files that the drafts name exist", () => {
  const folders = new Set(tracked.map((path) => path.split("/")[0]));
  const isPath = (code) => /^[\w.-]+(\/[\w.-]*)+$/.test(code) && folders.has(code.split("/")[0]);
  const missing = [...drafts].flatMap(([name, { text }]) =>
    nodesOf(text, "inlineCode")
      .filter(({ value }) => isPath(value) && !existsSync(join(ROOT, value)))
      .map(({ value }) => `${name} names ${value}`),
  );
  assert.deepEqual(missing, []);
});
