export default function stop() {
  return globalThis.services.stop();
}
