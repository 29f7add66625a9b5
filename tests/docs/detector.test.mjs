// The settings and the script of docs/guides/detector.md, against the demo chain.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { run } from "../package/run.mjs";
import { demoChain } from "../support/chain.mjs";
import { projectOf } from "./programs.mjs";
import { start } from "./scripts.mjs";

const PAGE = "docs/guides/detector.md";
const SCRIPT = "check-detector.sh";
const LISTENING = /listening on (\S+)\n/;
const PATIENCE = { timeout: 120_000 };

/** A demo chain, and a detector on the page's settings with the overrides that the page gives for it. */
async function serve(t, overrides) {
  const servers = [];
  // Before their folder is removed.
  t.after(() => Promise.all(servers.map((server) => server.kill())));
  const folder = await projectOf(t, PAGE);
  async function listen(command, env) {
    const server = start(t, [...command, "--listen", "127.0.0.1:0"], folder, env);
    servers.push(server);
    return (await server.printed(LISTENING))[1];
  }
  await writeFile(join(folder, "demo.cookie"), "demo:demo\n");
  const rpcUrl = await listen(["demo-chain", "serve"]);
  const detectorUrl = await listen(["omr-detector", "serve", "--config", "omr.toml"], {
    OMR_NETWORK: "regtest",
    OMR_DATA_DIR: "regtest-data",
    OMR_RPC_COOKIE_FILE: "demo.cookie",
    OMR_RPC_URL: rpcUrl,
    ...overrides,
  });
  return {
    rpcUrl,
    chain: demoChain({ rpcUrl, detectorUrl }),
    check: (env) => start(t, ["bash", SCRIPT], folder, { DETECTOR: detectorUrl, ...env }),
  };
}

test("the script passes ShellCheck", async (t) => {
  await run(["shellcheck", SCRIPT], await projectOf(t, PAGE));
});

test("the check says what a wallet could do", PATIENCE, async (t) => {
  const { rpcUrl, chain, check } = await serve(t);
  const empty = await check().ended;
  assert.equal(empty.status, 0, empty.output);
  assert.match(empty.output, /ran no preview/);

  await chain.rpc("demo_mineSynthetic", 1000);
  await chain.catchUp();
  assert.deepEqual(await check().ended, {
    status: 0,
    output:
      "Ready on regtest, at height 4.\n" +
      "A new wallet previewed and scanned from height 1. The detector works.\n",
  });

  const misrouted = await check({ PUBLIC_URL: rpcUrl }).ended;
  assert.equal(misrouted.status, 1, misrouted.output);
  assert.doesNotMatch(misrouted.output, /works/);
});

test("the check waits while the node is below the start height", PATIENCE, async (t) => {
  const { chain, check } = await serve(t, { OMR_START_HEIGHT: "3" });
  const waiting = check();
  await waiting.printed(/^Not ready: \w/);
  await chain.rpc("demo_mineSynthetic", 1000);
  const { status, output } = await waiting.ended;
  assert.equal(status, 0, output);
  assert.match(output, /Ready on regtest/);
});
