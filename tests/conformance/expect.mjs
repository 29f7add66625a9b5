// Assertions that need nothing from the platform, since the suite also runs on a bare engine.

export const hex = (bytes) =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
export const unhex = (text) =>
  Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));

function show(value) {
  return JSON.stringify(value, (_, part) => {
    if (typeof part === "bigint") return `${part}n`;
    if (ArrayBuffer.isView(part)) return `${Object.prototype.toString.call(part)} ${hex(part)}`;
    if (Object(part) !== part || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function equal(actual, expected) {
  if (show(actual) !== show(expected))
    throw new Error(`expected ${show(expected)}, got ${show(actual)}`);
}

/** `actual` has these fields, and may have others. */
export function includes(actual, expected) {
  equal(Object.fromEntries(Object.keys(expected).map((name) => [name, actual?.[name]])), expected);
}

/** The error that `promise` rejects with, which must have this code. */
export async function rejects(promise, code) {
  const error = await promise.then(
    () => new Error("no error"),
    (error) => error,
  );
  if (error.code !== code) throw new Error(`expected ${code}, got ${error.code}: ${error.message}`);
  return error;
}
