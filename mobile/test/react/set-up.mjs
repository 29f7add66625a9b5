// Starts the servers, and writes out the phone guide's project beside the example app's packages.

import { mkdtemp, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { extract } from "../../../tests/docs/programs.mjs";
import { ROOT } from "../../../tests/package/run.mjs";
import { startServices } from "../../../tests/support/services.mjs";

export default async function setUp() {
  const guide = (process.env.PHONE_GUIDE = await mkdtemp(join(tmpdir(), "zcash-omr-guide-")));
  await symlink(join(ROOT, "examples/mobile-wallet/node_modules"), join(guide, "node_modules"));
  await extract("docs/guides/phone.md", guide);

  const services = (globalThis.services = await startServices());
  process.env.DEMO_CHAIN = services.rpcUrl;
  process.env.DEMO_DETECTOR = process.env.EXPO_PUBLIC_DETECTOR = services.detectorUrl;
}
