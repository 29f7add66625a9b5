import type { RequestedPayment } from "react-native-zcash-omr";

/** What kind of address it is. Only the SDK can tell: a prefix does not say what is inside. */
export function kindOf({ kind, pool, clueKey, clueOnly }: RequestedPayment): string {
  if (kind === "tex") return "TEX address, which shielded funds cannot pay";
  if (kind === "transparent") return "Transparent address: the payment will be public";
  if (kind === "sapling") return "Sapling address";
  if (pool === null) return "Unified Address with no shielded part: the payment will be public";
  const name = pool === "sapling" ? "Unified Address, paid in Sapling" : "Unified Address";
  if (clueOnly) return `${name}, paid only with a clue`;
  return `${name}, with ${clueKey ? "a" : "no"} clue key`;
}
