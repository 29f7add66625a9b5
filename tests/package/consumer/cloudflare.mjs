// A Cloudflare Worker.

import * as sdk from "zcash-omr";
import { lookUpNames } from "zcash-omr/directory";
import { openVault } from "zcash-omr/vault";

import { mainJob } from "./job.mjs";

/** The codes with which the other two modules refuse bad input. */
async function optIn() {
  const options = { network: "test", detector: "http://127.0.0.1" };
  (await sdk.deriveKeys(new Uint8Array(32), { network: "test" })).dispose();
  return [
    await lookUpNames(["n".repeat(300)], options).catch(({ code }) => code),
    await openVault(new Uint8Array(3), options).catch(({ code }) => code),
  ];
}

export default {
  async fetch(request) {
    try {
      const isJob = new URL(request.url).pathname === "/job";
      return Response.json(await (isJob ? mainJob(sdk, await request.json()) : optIn()));
    } catch (error) {
      return new Response(error.stack, { status: 500 });
    }
  },
};
