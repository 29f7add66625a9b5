// A fixed run of saves, in which every fourth replaces the state and the others add to it.

const PIECE_BYTES = 700_000;

export function saveNumber(number) {
  return { keep: (number % 4) * PIECE_BYTES, bytes: Buffer.alloc(PIECE_BYTES, `${number};`) };
}

export function stateAfter(number) {
  const first = number - (number % 4);
  const pieces = Array.from({ length: number - first + 1 }, (_, i) => saveNumber(first + i).bytes);
  return Buffer.concat(pieces);
}
