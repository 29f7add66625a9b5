// The globals of React Native on Hermes that the package may use, and no others. JavaScriptCore
// has no Buffer, TextDecoder, crypto or URL to begin with.

import { fetch } from "./fetch.mjs";

const { host } = globalThis;

class TextEncoder {
  encode(text) {
    return new Uint8Array(host.utf8(text.toWellFormed()));
  }

  encodeInto(text, target) {
    const bytes = this.encode(text);
    target.set(bytes);
    return { read: text.length, written: bytes.length };
  }
}

class AbortController {
  #listeners = new Set();
  signal = {
    aborted: false,
    addEventListener: (_, listener) => this.#listeners.add(listener),
    removeEventListener: (_, listener) => this.#listeners.delete(listener),
  };

  abort() {
    if (this.signal.aborted) return;
    this.signal.aborted = true;
    for (const listener of this.#listeners) listener();
  }
}

/** The timer that each interval waits for now, under the id of its first. */
const intervals = new Map();

function setInterval(callback, ms) {
  const ring = () => {
    intervals.set(id, host.setTimer(ring, ms));
    callback();
  };
  const id = host.setTimer(ring, ms);
  return id;
}

function clearTimer(id) {
  host.clearTimer(intervals.get(id) ?? id ?? 0);
  intervals.delete(id);
}

Object.assign(globalThis, {
  AbortController,
  TextEncoder,
  fetch,
  setTimeout: (callback, ms = 0) => host.setTimer(callback, ms),
  clearTimeout: clearTimer,
  setInterval,
  clearInterval: clearTimer,
  performance: { now: () => host.now() },
});
delete globalThis.WebAssembly;
delete globalThis.FinalizationRegistry;
