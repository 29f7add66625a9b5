import { startServices } from "../../../tests/support/services.mjs";

export default async function start() {
  const services = (globalThis.services = await startServices());
  process.env.DEMO_CHAIN = services.rpcUrl;
  process.env.DEMO_DETECTOR = services.detectorUrl;
}
