/** A `fetch` for the SDK that records all that it carries. */

import type { Exchange, Traffic } from "../model";

const ROUNDS_KEPT = 3;
/** The routes that only look for new blocks. Any other begins a search. */
const IDLE = /\/(status|blocks|page)(\?|$)/;

export class Recorder {
  readonly traffic: Traffic = { requests: 0, sent: 0, received: 0, idleRequests: 0, rounds: [] };
  #exchanges: Exchange[] = [];
  #searching = false;
  readonly #onSearch: () => void;

  /** `onSearch` is called for each request of a sync that has begun to search. */
  constructor(onSearch: () => void) {
    this.#onSearch = onSearch;
  }

  readonly fetch = async (url: string, init?: RequestInit): Promise<Response> => {
    const request = new Request(url, init);
    const { pathname, search } = new URL(request.url);
    const exchange: Exchange = {
      method: request.method,
      path: pathname + search,
      sent: (await request.clone().blob()).size,
      received: 0,
      status: undefined,
    };
    this.#add(exchange);

    const response = await fetch(request);
    exchange.status = response.status;
    // Counted as it streams, so that the SDK can still cut off an overlong answer.
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, controller) => {
        exchange.received += chunk.length;
        this.traffic.received += chunk.length;
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(counter), response);
  };

  /** Calls `onSearch`, if this sync has begun to search. */
  readonly report = (): void => {
    if (this.#searching) this.#onSearch();
  };

  /** Marks the end of a `sync` call. */
  endSync(): void {
    if (!this.#searching) this.traffic.idleRequests += this.#exchanges.length;
    this.#exchanges = [];
    this.#searching = false;
  }

  #add(exchange: Exchange): void {
    this.#exchanges.push(exchange);
    this.traffic.requests += 1;
    this.traffic.sent += exchange.sent;
    if (!this.#searching && !IDLE.test(exchange.path)) {
      this.#searching = true;
      const { rounds } = this.traffic;
      rounds.unshift({ number: (rounds[0]?.number ?? 0) + 1, exchanges: this.#exchanges });
      rounds.splice(ROUNDS_KEPT);
    }
    this.report();
  }
}
