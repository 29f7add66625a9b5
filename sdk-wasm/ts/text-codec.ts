/** UTF-8 for wasm-bindgen's glue where the platform has none, as under Jest's jsdom. */

class FallbackEncoder {
  encode(text: string): Uint8Array {
    const wellFormed = text.replace(/\p{Surrogate}/gu, "\ufffd");
    const bytes = encodeURIComponent(wellFormed).match(/%..|./g) ?? [];
    return Uint8Array.from(bytes, (byte) =>
      byte.length > 1 ? parseInt(byte.slice(1), 16) : byte.charCodeAt(0),
    );
  }
}

class FallbackDecoder {
  decode(bytes = new Uint8Array()): string {
    return decodeURIComponent(
      Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, "0")}`).join(""),
    );
  }
}

const platform = globalThis as {
  TextEncoder?: typeof FallbackEncoder;
  TextDecoder?: typeof FallbackDecoder;
};

export const TextEncoder = platform.TextEncoder ?? FallbackEncoder;
export const TextDecoder = platform.TextDecoder ?? FallbackDecoder;
