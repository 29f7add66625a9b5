/** The few requests that the app makes without the SDK. All are cheap, so a slow answer is none. */

const TIMEOUT_MS = 8000;

export async function request(url: string, init: RequestInit = {}) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...init, credentials: "omit", signal: timeout.signal });
    return { isOk: response.ok, headers: response.headers, text: await response.text() };
  } finally {
    clearTimeout(timer);
  }
}

/** The fields of a JSON reply. There are none if the server is silent, or says anything else. */
export async function requestJson(url: string, init?: RequestInit) {
  try {
    return Object(JSON.parse((await request(url, init)).text)) as Record<string, unknown>;
  } catch {
    return {};
  }
}
