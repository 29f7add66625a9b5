// `fetch` for loopback, over HTTP/1.0 so that no response is chunked. As in React Native, the
// response has no stream.

const { host } = globalThis;

function parse(bytes) {
  const end = bytes.findIndex((byte, at) => byte === 13 && bytes[at + 2] === 13);
  if (end < 0) throw new TypeError("the response has no head");
  const [statusLine, ...lines] = String.fromCharCode(...bytes.subarray(0, end)).split("\r\n");
  const headers = new Map(
    lines.map((line) => /^(.*?): *(.*)$/.exec(line)).map(([, k, v]) => [k.toLowerCase(), v]),
  );
  return {
    status: Number(statusLine.split(" ")[1]),
    headers: { get: (name) => headers.get(name.toLowerCase()) ?? null },
    arrayBuffer: async () => bytes.slice(end + 4).buffer,
  };
}

export async function fetch(url, { method, headers, body = new Uint8Array() }) {
  const [, port, path] = /^http:\/\/127\.0\.0\.1:(\d+)\/?(.*)$/.exec(url) ?? [];
  if (!port) throw new TypeError(`${url} is not on loopback`);
  const fields = { ...headers, host: `127.0.0.1:${port}`, "content-length": body.length };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  const head = new TextEncoder().encode(`${method} /${path} HTTP/1.0\r\n${lines.join("")}\r\n`);
  const request = new Uint8Array(head.length + body.length);
  request.set(head);
  request.set(body, head.length);
  const reply = await new Promise((done) => host.exchange(Number(port), request.buffer, done));
  if (typeof reply === "string") throw new TypeError(reply);
  return parse(new Uint8Array(reply));
}
