// The binaries, as a user has installed them.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";

import { catchUp, rpc } from "../conformance/chain.mjs";

/** The module reads BIN as it loads, so each folder gets a copy of its own. */
export async function servicesFrom(bin) {
  process.env.BIN = bin;
  const { startServices } = await import(`../support/services.mjs?${encodeURIComponent(bin)}`);
  return startServices();
}

/** Checks that those in the folder `bin` find a payment together, and are no test's build. */
export async function checkBinaries(t, project, bin) {
  const services = await servicesFrom(bin);
  t.after(services.stop);
  await writeFile(join(project.folder, "seed"), randomBytes(32).toString("hex"));
  const account = ["--seed-file", "seed", "--network", "regtest"];
  const wallet = (...args) => project.run([join(bin, "omr-wallet"), ...args, ...account]);

  const chain = { ...services, fetch };
  const height = await rpc(chain, "demo_fund", (await wallet("address")).trim(), 12_345);
  await catchUp(chain);
  const source = ["--detector", services.detectorUrl, "--birthday", "1"];
  const { payments } = JSON.parse(
    await wallet("sync", "--json", "--state-file", "state", ...source),
  );
  assert.deepEqual(
    payments.map((payment) => [payment.height, payment.amount]),
    [[height, 12_345]],
  );

  // Only test builds know the toy ring.
  const toy = `${services.detectorUrl}/v1/subscribe?parameters=insecure&from=1`;
  const refusal = await (await fetch(toy, { method: "POST", body: "" })).json();
  assert.match(refusal.message, /unknown parameters/);
}
