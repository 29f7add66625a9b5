/** What tsup.config.ts makes. Each import is a file of its own in dist/, and is loaded only when asked for. */

declare module "#wasm/*" {
  const code: import("./load.js").Code;
  export default code;
}

/** The text of worker/main.ts, bundled. */
declare module "#worker-source" {
  const source: string;
  export default source;
}

/** A hash of all that the worker's script must agree on with the rest of the package. */
declare const BUILD_ID: string;

/** False in the build for workerd, whose `node:worker_threads` is only a stub. */
declare const HAS_WORKERS: boolean;
