// Runs the program of docs/rust.md, which tests/docs/rust builds from the page.

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { run } from "../package/run.mjs";
import { demoChain } from "../support/chain.mjs";
import { BIN, startServices } from "../support/services.mjs";
import { printedIn } from "./programs.mjs";

test("the receiving program reports a payment once, and keeps its balance", async (t) => {
  const services = await startServices();
  t.after(services.stop);
  const folder = await mkdtemp(join(tmpdir(), "zcash-omr-guide-"));
  t.after(() => rm(folder, { recursive: true, force: true }));
  const call = (name, ...args) =>
    run([join(BIN, name), ...args], folder, { DETECTOR: services.detectorUrl });

  const seed = ["--seed-file", "seed.txt"];
  await call("omr-wallet", "new", ...seed);
  const options = ["--kind", "full", ...seed, "--network", "regtest"];
  const key = await call("omr-wallet", "viewing-key", ...options);
  await writeFile(join(folder, "viewing-key.txt"), key);
  const address = await call("omr-wallet", "address", "--viewing-key-file", "viewing-key.txt");
  await demoChain(services).pay(address.trim(), 50_000, { memo: "Hello" });

  assert.equal(await call("receive", "1"), printedIn("docs/rust.md"));
  assert.equal(await call("receive", "1"), "The balance is 50000 zatoshis, and is final\n");
});
