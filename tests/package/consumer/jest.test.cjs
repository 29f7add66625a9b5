// Jest with its defaults, which leave node_modules untransformed. The report goes to a file.
/* global test, expect */

const { writeFileSync } = require("node:fs");
const http = require("node:http");
const { runInNewContext } = require("node:vm");

const sdk = require("zcash-omr");

const { mainJob } = require("./job.mjs");

/** A `fetch` over `node:http`, whose buffers come from outside Jest's realm. */
function httpFetch(url, { method, headers, body } = {}) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, { method, headers }, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
      response.on("end", () => {
        const all = Buffer.concat(chunks);
        resolve({
          status: response.statusCode,
          json: async () => JSON.parse(all.toString()),
          arrayBuffer: async () => all.buffer.slice(all.byteOffset, all.byteOffset + all.length),
        });
      });
    });
    request.on("error", reject).end(body);
  });
}

test("the main job", async () => {
  const jsdom = process.env.JEST_ENVIRONMENT === "jsdom";
  const globals = [typeof TextEncoder, typeof TextDecoder, typeof fetch];
  expect(globals).toEqual(Array(3).fill(jsdom ? "undefined" : "function"));
  const Bytes = runInNewContext("Uint8Array");
  expect(new Bytes(1)).not.toBeInstanceOf(Uint8Array);

  const order = JSON.parse(process.env.ORDER);
  const report = await mainJob(sdk, order, { Bytes, fetch: jsdom ? httpFetch : undefined });
  writeFileSync(`${process.env.JEST_ENVIRONMENT}.json`, JSON.stringify(report));
});
