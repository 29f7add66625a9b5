import { rm } from "node:fs/promises";

export default async function tearDown() {
  await globalThis.services.stop();
  await rm(process.env.PHONE_GUIDE, { recursive: true, force: true });
}
