// What Node has of its own: gRPC over HTTP/2, and an event loop that a sync shares and then lets end.

import { execFile } from "node:child_process";
import { once } from "node:events";
import http2 from "node:http2";
import { promisify } from "node:util";

import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";

import { catchUp, pause, pay, rpc } from "../../tests/conformance/chain.mjs";
import { startServices } from "../../tests/support/services.mjs";
import * as sdk from "../dist/index.js";

/** Few enough that their memos are downloaded, so that every sync makes the same requests. */
const OUTPUTS = 1000;
const GRPC = { ":status": 200, "content-type": "application/grpc" };

let [services, keys] = [];
const relays = [];

beforeAll(async () => {
  services = await startServices({ second: true });
  const env = { sdk, fetch, ...services };
  keys = await sdk.deriveKeys(new Uint8Array(32).fill(4), { network: "regtest" });
  await pay(env, await keys.address(), 5n, { carrier: "none" });
  await rpc(env, "demo_mineSynthetic", OUTPUTS);
  await catchUp(env);
});
afterEach(() => Promise.all(relays.splice(0).map((relay) => relay.stop())));
afterAll(() => services.stop());

const open = (options) =>
  sdk.openWallet({ keys, birthday: 1, detector: services.detectorUrl, ...options });

/**
 * An HTTP/2 server in front of the second operator, which notes each call's headers. `intercept` may
 * answer a call itself, and then gives true.
 */
async function startRelay(intercept = () => false) {
  const [server, upstream] = [http2.createServer(), http2.connect(services.secondUrl)];
  const relay = { calls: [], connections: 0, open: new Set() };
  server.on("session", (session) => {
    relay.connections++;
    relay.open.add(session);
    session.on("close", () => relay.open.delete(session));
  });
  server.on("stream", (stream, headers) => {
    relay.calls.push(headers);
    stream.on("error", () => undefined);
    if (intercept(stream, headers[":path"])) return;
    const call = upstream.request({ ...headers, ":path": headers[":path"].replace("/prefix", "") });
    let trailers;
    call.on("error", () => undefined).on("trailers", (fields) => (trailers = fields));
    call.on("response", (head) => {
      if (stream.destroyed) return;
      stream.respond(head, { waitForTrailers: true });
      stream.on("wantTrailers", () => stream.sendTrailers(trailers ?? {}));
      call.pipe(stream);
    });
    stream.pipe(call);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  relay.url = `http://127.0.0.1:${server.address().port}`;
  relay.stop = () => {
    for (const session of [upstream, ...relay.open]) session.destroy();
    return promisify(server.close.bind(server))();
  };
  relays.push(relay);
  return relay;
}

test("a light-wallet server gets gRPC on one connection, which the sync closes", async () => {
  const relay = await startRelay();
  const wallet = await open({ lightwalletd: `${relay.url}/prefix/`, token: "secret" });
  await wallet.sync();
  expect(wallet.balance).toMatchObject({ spendable: 5n, isFinal: true });
  expect(relay.calls.map((headers) => headers[":path"])).toContain(
    "/prefix/cash.z.wallet.sdk.rpc.CompactTxStreamer/GetBlockRange",
  );
  for (const headers of relay.calls) {
    const fields = Object.entries(headers).filter(([name]) => !name.startsWith(":"));
    expect(Object.fromEntries(fields)).toEqual({
      "content-type": "application/grpc",
      te: "trailers",
    });
  }
  expect(relay.connections).toBe(1);
  while (relay.open.size > 0) await pause(5);
});

test("an app's fetch is passed over for a light-wallet server on loopback", async () => {
  const origins = new Set();
  const own = (url, init) => (origins.add(new URL(url).origin), fetch(url, init));
  const wallet = await open({ lightwalletd: services.secondUrl, fetch: own });
  await wallet.sync();
  expect([wallet.balance.total, [...origins]]).toEqual([5n, [services.detectorUrl]]);
});

test.each([
  ["a connection that breaks", (stream) => stream.session.destroy(), 2],
  ["a call that is reset", (stream) => stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR), 1],
  ["a call with no status", (stream) => (stream.respond(GRPC), stream.end()), 1],
  [
    "a busy server",
    (stream) => stream.respond({ ...GRPC, "grpc-status": 14 }, { endStream: true }),
    1,
  ],
])("%s is tried again", async (_, fault, connections) => {
  let faults = 0;
  const relay = await startRelay(
    (stream, path) => path.endsWith("GetBlockRange") && faults++ === 0 && (fault(stream), true),
  );
  const wallet = await open({ lightwalletd: relay.url });
  await wallet.sync();
  expect([wallet.balance.total, faults, relay.connections]).toEqual([5n, 2, connections]);
});

test("a server that refuses, never stops, never answers or is gone gives its error", async () => {
  const syncWith = async (lightwalletd, options) =>
    (await open({ lightwalletd, retries: 0, ...options })).sync();
  const always = (answer) => startRelay((stream) => (answer(stream), true));

  const refusal = { ...GRPC, "grpc-status": 12, "grpc-message": "not here" };
  const refusing = await always((stream) => stream.respond(refusal, { endStream: true }));
  await expect(syncWith(refusing.url)).rejects.toMatchObject({
    code: "lightwalletd_refused",
    message: expect.stringContaining("not here"),
  });

  const endless = await always((stream) => {
    const more = () => void (stream.writable && stream.write(Buffer.alloc(1 << 16), more));
    stream.respond(GRPC);
    more();
  });
  await expect(syncWith(endless.url)).rejects.toMatchObject({ code: "bad_response" });

  const controller = new AbortController();
  const silent = await always(() => controller.abort());
  const waiting = (await open({ lightwalletd: silent.url })).sync({ signal: controller.signal });
  await expect(waiting).rejects.toMatchObject({ code: "aborted" });
  while (silent.open.size > 0) await pause(5);

  const gone = await always((stream) => stream.session.destroy());
  await expect(syncWith(gone.url)).rejects.toMatchObject({ code: "lightwalletd_unavailable" });
});

/**
 * Syncs by gRPC, and again from responses in memory, so that the event loop turns only when the wallet
 * lets it. It ends with no `close` and no `exit`.
 */
const PROGRAM = `
  const [entry, detector, lightwalletd, ...removed] = process.argv.slice(1);
  const { setImmediate } = globalThis;
  const kept = removed.map((name) => [name, globalThis[name]]);
  for (const name of removed) delete globalThis[name];
  const { configureWorkers, deriveKeys, openWallet } = await import(entry);
  configureWorkers(false);
  Object.assign(globalThis, Object.fromEntries(kept));

  const keys = await deriveKeys(new Uint8Array(32).fill(4), { network: "regtest" });
  const options = { keys, birthday: 1, detector };
  await (await openWallet({ ...options, lightwalletd })).sync();

  const bodies = new Map();
  async function remembering(url, init) {
    const key = url + init.body;
    if (!bodies.has(key)) bodies.set(key, await (await fetch(url, init)).arrayBuffer());
    return { status: 200, arrayBuffer: async () => bodies.get(key) };
  }
  await (await openWallet({ ...options, fetch: remembering })).sync();
  const wallet = await openWallet({ ...options, fetch: remembering });
  let turns = 0;
  const count = () => wallet.isSyncing && (turns++, setImmediate(count));
  await Promise.all([wallet.sync(), count()]);
  console.log(JSON.stringify({ total: Number(wallet.balance.total), turns }));
`;

test.each([
  ["setImmediate", []],
  ["MessageChannel", ["setImmediate"]],
  ["setTimeout", ["setImmediate", "MessageChannel"]],
])(
  "with no worker a sync yields by %s, and then the process ends by itself",
  async (_, removed) => {
    const entry = new URL("../dist/index.js", import.meta.url).href;
    const args = [entry, services.detectorUrl, services.secondUrl, ...removed];
    const run = promisify(execFile)(process.execPath, [
      "--input-type=module",
      "-e",
      PROGRAM,
      ...args,
    ]);
    const { stdout, stderr } = await run;
    const { total, turns } = JSON.parse(stdout);
    expect([total, stderr]).toEqual([5, ""]);
    expect(turns).toBeGreaterThan(OUTPUTS / 100);
  },
);
