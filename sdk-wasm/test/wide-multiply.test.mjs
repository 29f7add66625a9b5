import { randomBytes } from "node:crypto";

import { expect, test } from "@jest/globals";
import binaryen from "binaryen";

import { addWideMultiply, NAME } from "../build/wide-multiply.mjs";

const HALVES = [0n, 1n, 0x7fff_ffffn, 0x8000_0000n, 0xffff_fffen, 0xffff_ffffn];
const EDGES = HALVES.flatMap((high) => HALVES.map((low) => (high << 32n) | low));
const randomWord = () => randomBytes(8).readBigUInt64LE();

test("the build's wide multiplication agrees with BigInt, at the edges and at random", () => {
  const module = new binaryen.Module();
  module.setMemory(1, 1, "memory");
  addWideMultiply(module);
  module.addFunctionExport(NAME, NAME);
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module.emitBinary()));
  const product = new BigUint64Array(exports.memory.buffer, 16, 2);

  const cases = [
    ...EDGES.flatMap((a) =>
      EDGES.flatMap((b) => [
        [a, 0n, b, 0n],
        [a, b, b, a],
      ]),
    ),
    ...Array.from({ length: 20_000 }, () => Array.from({ length: 4 }, randomWord)),
  ];
  const wrong = cases.filter(([a, aHigh, b, bHigh]) => {
    exports[NAME](product.byteOffset, a, aHigh, b, bHigh);
    const expected = BigInt.asUintN(128, ((aHigh << 64n) | a) * ((bHigh << 64n) | b));
    return ((product[1] << 64n) | product[0]) !== expected;
  });
  expect(wrong).toEqual([]);
});
