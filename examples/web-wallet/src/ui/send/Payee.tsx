import type { AddressKind, RequestedPayment } from "zcash-omr";
import { formatZec } from "../../format";
import { Address, Untrusted } from "../parts/display";

const KINDS: Record<AddressKind, string> = {
  unified: "Unified Address",
  sapling: "Sapling address",
  transparent: "Transparent address",
  tex: "TEX address",
};

/** An address's prefix does not say how it is paid. `parsePayment` does. */
function describe({ kind, pool, clueKey, clueOnly }: RequestedPayment): string {
  if (kind === "tex") return `${KINDS.tex} · this wallet cannot pay it`;
  if (pool === null) return `${KINDS[kind]} · paid in public`;
  const clue = clueOnly
    ? "takes only payments with clues"
    : clueKey
      ? "has a clue key"
      : "no clue key";
  return `${KINDS[kind]} · paid in ${pool === "sapling" ? "Sapling" : "Ironwood"} · ${clue}`;
}

interface PayeeProps {
  payee: RequestedPayment;
  /** What the directory lists it as. */
  name?: string;
  amount?: bigint | null;
  memo?: string | null;
}

export function Payee({ payee, name, amount, memo }: PayeeProps) {
  return (
    <li>
      {name && <strong>{name}</strong>}
      <Address address={payee.address} />
      <span class="hint">{describe(payee)}</span>
      {typeof amount === "bigint" && <strong>{formatZec(amount)} ZEC</strong>}
      {[payee.label, payee.message, memo].map((text) => text && <Untrusted text={text} />)}
    </li>
  );
}
