import vectors from "../vectors/bindings.json" with { type: "json" };
import { equal, rejects } from "./expect.mjs";

const { address } = vectors.addresses.find(({ network }) => network === "regtest");

/** What the detector's directory must hold. */
export const LISTED = { "Corner Café": address };

const lookUp = (env, names, options) =>
  env.sdk.lookUpNames(names, {
    detector: env.detectorUrl,
    network: "regtest",
    fetch: env.fetch,
    ...options,
  });

export const directory = {
  async "names are looked up, with the same requests for hits and misses"(env) {
    const seen = [[], []];
    const recording = (list) => (url, init) => {
      list.push([url, init.body.length]);
      return env.fetch(url, init);
    };
    const names = ["nobody", "CORNER  cafe\u0301", "Corner Café"];
    equal(await lookUp(env, names, { fetch: recording(seen[0]) }), [null, address, address]);
    equal(await lookUp(env, ["else"], { fetch: recording(seen[1]) }), [null]);
    equal([seen[0].length, seen[0]], [5, seen[1]]);
  },

  async "a look-up that loses a reply starts again"(env) {
    let requests = 0;
    const fetch = async (url, init) => {
      const response = await env.fetch(url, init);
      if (++requests === 3) throw new Error("the connection broke");
      return response;
    };
    equal([await lookUp(env, ["corner café"], { fetch, batch: 1 }), requests], [[address], 9]);
  },

  async "a look-up refuses bad input with a code"(env) {
    await rejects(lookUp(env, "name"), "invalid_argument");
    await rejects(lookUp(env, ["a", " "]), "invalid_argument");
    await rejects(lookUp(env, ["a", "b"], { batch: 1 }), "invalid_argument");
    await rejects(lookUp(env, Array(65).fill("a")), "too_large");
    await rejects(lookUp(env, ["a"], { network: "main" }), "wrong_network");
    const controller = new AbortController();
    const pending = lookUp(env, ["a"], { signal: controller.signal });
    controller.abort();
    await rejects(pending, "aborted");
  },
};
