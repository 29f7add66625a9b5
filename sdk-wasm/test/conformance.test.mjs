import { crc32 } from "node:zlib";

import { afterAll, beforeAll, expect, test } from "@jest/globals";

import { cases } from "../../tests/conformance/index.mjs";
import { startServices } from "../../tests/support/services.mjs";
import * as sdk from "../dist/index.js";

let services;
beforeAll(async () => void (services = await startServices()));
afterAll(() => services.stop());

test("a detector built for users refuses the toy ring", async () => {
  // A handle of zeros: version, kind, payload, CRC-32.
  const message = Buffer.concat([Buffer.of(1, 7), Buffer.alloc(32), Buffer.alloc(4)]);
  message.writeUInt32LE(crc32(message.subarray(0, -4)), 34);
  const subscribe = (name) =>
    fetch(`${services.detectorUrl}/v1/subscribe?parameters=${name}&from=1`, {
      method: "POST",
      body: message,
    });
  expect([(await subscribe("insecure")).status, (await subscribe("compact")).status]).toEqual([
    400, 200,
  ]);
});

test.each(cases)("%s", (_, run) => run({ sdk, fetch, ...services }));
