// WebAssembly has no wide multiplication, so LLVM calls `__multi3` for each, and that is most of the time of
// every curve. The stock one finds two carries by comparing. This one has none to find, since a product
// of two 32-bit numbers leaves room to add a third (Warren, Hacker's Delight, 8-2). It has no branch.

import binaryen from "binaryen";

const { i32, i64, none } = binaryen;

export const NAME = "__multi3";
/** Where the 128-bit product goes, and then the low and the high word of each factor. */
export const PARAMETERS = binaryen.createType([i32, i64, i64, i64, i64]);

export function addWideMultiply(module) {
  const { add, and, mul, shr_u, store } = module.i64;
  const out = () => module.local.get(0, i32);
  const [a, aHigh, b, bHigh, first, second] = [1, 2, 3, 4, 5, 6].map(
    (index) => () => module.local.get(index, i64),
  );
  const low = (word) => and(word, module.i64.const(0xffff_ffffn));
  const high = (word) => shr_u(word, module.i64.const(32n));

  const carried = add(add(mul(high(a()), high(b())), high(first())), high(second()));
  const body = module.block(null, [
    module.local.set(5, add(mul(high(a()), low(b())), high(mul(low(a()), low(b()))))),
    module.local.set(6, add(mul(low(a()), high(b())), low(first()))),
    store(0, 8, out(), mul(a(), b())),
    // Both high words are nearly always the constant 0, and inlining then drops their terms.
    store(8, 8, out(), add(carried, add(mul(a(), bHigh()), mul(aHigh(), b())))),
  ]);
  module.addFunction(NAME, PARAMETERS, none, [i64, i64], body);
}
