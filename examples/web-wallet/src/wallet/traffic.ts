/** The `fetch` that every call of the SDK is given. It records what the detector sees. */

import { computed, signal } from "@preact/signals";

export interface Totals {
  requests: number;
  sent: number;
  received: number;
}

const LATEST_KEPT = 40;
/** Silence for this long is shown at once, well before the SDK gives up. */
const PATIENCE_MS = 4000;

/** Bodies to and from the detector, by route. */
export const totals = signal<ReadonlyMap<string, Totals>>(new Map());
/** The latest requests' methods and paths, newest first. */
export const latest = signal<readonly string[]>([]);

const silentRequests = signal(0);
/** Whether either server is keeping a request waiting. */
export const isWaiting = computed(() => silentRequests.value > 0);

let detector = "";

export function watchDetector(url: string): void {
  detector = url;
}

export function forgetTraffic(): void {
  totals.value = new Map();
  latest.value = [];
}

export async function recordingFetch(
  url: string,
  init: RequestInit & { body?: Uint8Array<ArrayBuffer> },
): Promise<Response> {
  const path = url.startsWith(`${detector}/`) ? url.slice(detector.length) : undefined;
  if (path) {
    latest.value = [`${init.method ?? "GET"} ${path}`, ...latest.value].slice(0, LATEST_KEPT);
    count(path, { requests: 1, sent: init.body?.length });
  }
  const response = await patiently(fetch(url, init));
  const reader = response.body?.getReader();
  if (!reader) return response;
  // Counted as it streams, so that the SDK can still cut off an overlong answer.
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await patiently(reader.read());
      if (done) return controller.close();
      if (path) count(path, { received: value.length });
      controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
  return new Response(body, response);
}

function count(path: string, { requests = 0, sent = 0, received = 0 }: Partial<Totals>): void {
  const route = path.replace(/\?.*/, "");
  const before = totals.value.get(route) ?? { requests: 0, sent: 0, received: 0 };
  totals.value = new Map(totals.value).set(route, {
    requests: before.requests + requests,
    sent: before.sent + sent,
    received: before.received + received,
  });
}

async function patiently<T>(answer: Promise<T>): Promise<T> {
  let isSilent = false;
  const timer = setTimeout(() => {
    isSilent = true;
    silentRequests.value++;
  }, PATIENCE_MS);
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    if (isSilent) silentRequests.value--;
  }
}
