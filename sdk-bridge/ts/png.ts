/** A one-bit PNG writer. `qrcode`'s own needs Node's zlib or a canvas, which workers and phones lack. */

import { concat } from "./json.js";

function uint32(value: number): number[] {
  return [value >>> 24, (value >>> 16) & 0xff, (value >>> 8) & 0xff, value & 0xff];
}

function crc32(bytes: Uint8Array): number {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc;
}

function chunk(type: string, data: Uint8Array): Uint8Array {
  const body = concat([Uint8Array.from(type, (letter) => letter.charCodeAt(0)), data]);
  return concat([Uint8Array.from(uint32(data.length)), body, Uint8Array.from(uint32(crc32(body)))]);
}

/** A zlib stream of stored blocks, one for each row. */
function zlibStored(rows: readonly Uint8Array[]): Uint8Array {
  let [low, high] = [1, 0];
  const blocks = rows.flatMap((row, index) => {
    for (const byte of row) {
      low = (low + byte) % 65521;
      high = (high + low) % 65521;
    }
    const { length } = row;
    return [
      Uint8Array.of(Number(index === rows.length - 1), length, length >> 8, ~length, ~length >> 8),
      row,
    ];
  });
  return concat([
    Uint8Array.of(0x78, 0x01),
    ...blocks,
    Uint8Array.from(uint32((high << 16) | low)),
  ]);
}

export function monochromePng(size: number, isDark: (x: number, y: number) => boolean): Uint8Array {
  const rows = Array.from({ length: size }, (_, y) =>
    // Each row starts with its filter type, 0.
    new Uint8Array(1 + Math.ceil(size / 8)).map((_, column) => {
      let byte = 0;
      for (let x = 8 * (column - 1); column > 0 && x < 8 * column; x++)
        byte = (byte << 1) | Number(!isDark(x, y));
      return byte;
    }),
  );
  return concat([
    Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a),
    chunk("IHDR", Uint8Array.of(...uint32(size), ...uint32(size), 1, 0, 0, 0, 0)),
    chunk("IDAT", zlibStored(rows)),
    chunk("IEND", new Uint8Array()),
  ]);
}
