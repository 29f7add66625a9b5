"""Prints the cost of attacks on each set in parameters.json. Run it through ../estimate.sh."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from estimator import LWE, ND, RC
from estimator.lwe_dual import dual_hybrid
from sage.all__sagemath_modules import RR

TARGET_BITS = 128
# The clue errors of components/omr/src/sample.rs: two draws with P(1) = P(-1) = 1/16, summed.
CLUE_ERROR_SQUARES = {0: 198 / 256, 1: 56 / 256, 4: 2 / 256}


@dataclass(frozen=True)
class ParameterSet:
    """An entry of parameters.json. The modulus is the product of `primes`."""

    name: str
    n: int
    primes: list[int]
    secret: dict[str, Any]
    error: dict[str, Any]
    samples: int


def clue_error(n: int, max_squared_norm: int | None) -> Any:
    """A coefficient of a clue error, given that n of them are within the bound, if there is one."""
    squares = CLUE_ERROR_SQUARES
    if max_squared_norm is not None:
        others = {0: 1.0}  # The distribution of the other coefficients' squared norm.
        for _ in range(n - 1):
            longer: dict[int, float] = defaultdict(float)
            for norm, p in others.items():
                for square, q in squares.items():
                    if norm + square <= max_squared_norm:
                        longer[norm + square] += p * q
            others = longer
        weights = {
            square: q * sum(p for norm, p in others.items() if norm + square <= max_squared_norm)
            for square, q in squares.items()
        }
        squares = {square: weight / sum(weights.values()) for square, weight in weights.items()}
    variance = sum(square * p for square, p in squares.items())
    return ND.NoiseDistribution(stddev=RR(variance).sqrt(), bounds=(-2, 2), _density=1 - squares[0])


def distribution(spec: dict[str, Any], n: int) -> Any:
    match spec:
        case {"kind": "fixed-weight", "weight": int(weight)}:
            return ND.SparseTernary(weight // 2, weight - weight // 2, n)
        case {"kind": "uniform-ternary"}:
            return ND.Uniform(-1, 1)
        case {"kind": "binomial", "variance": int(variance)}:
            return ND.CenteredBinomial(2 * variance)
        case {"kind": "two-draws", "variance": 0.25}:
            return clue_error(n, spec.get("max_squared_norm"))
    sys.exit(f"error: parameters.json has an unknown distribution: {spec}")


def on_sparse_secret(attack: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """With n samples, or 2n and more, the estimator puts a smaller error in the secret's place.

    That would hide the fixed weight from the attacks that use it, so they get 2n - 1 samples,
    which is more than they need.
    """
    return lambda lwe: attack(lwe.updated(m=2 * lwe.n - 1))


def core_svp(lwe: Any) -> Any:
    """The two lattice attacks of `LWE.estimate.rough`."""
    attacks = (LWE.primal_usvp, LWE.dual_hybrid)
    costs = (attack(lwe, red_cost_model=RC.ADPS16) for attack in attacks)
    return min(costs, key=lambda cost: cost["rop"])


ATTACKS: dict[str, Callable[[Any], Any]] = {
    "uSVP": LWE.primal_usvp,
    "BDD": LWE.primal_bdd,
    "Dual": LWE.dual,
    "Dual hybrid": LWE.dual_hybrid,
}
# These search far longer as n grows, and gain most from a sparse secret, which BFV's is not.
SPARSE_ATTACKS: dict[str, Callable[[Any], Any]] = {
    "Primal hybrid": on_sparse_secret(partial(LWE.primal_hybrid, mitm=False, babai=False)),
    "MITM hybrid": on_sparse_secret(partial(LWE.primal_hybrid, mitm=True, babai=True)),
    "Sparse dual hybrid": on_sparse_secret(dual_hybrid),
}
# For a clue secret with more than n² samples.
MANY_SAMPLE_ATTACKS: dict[str, Callable[[Any], Any]] = {
    "Arora–Ge": LWE.arora_gb,
    "BKW": LWE.coded_bkw,
}


def estimate(parameters: ParameterSet) -> tuple[float, dict[str, str]]:
    """The bits of the cheapest attack, and the set's column of the table."""
    n, q = parameters.n, math.prod(parameters.primes)
    secret, error = distribution(parameters.secret, n), distribution(parameters.error, n)
    lwe = LWE.Parameters(n=n, q=q, Xs=secret, Xe=error, m=parameters.samples)

    def run(name: str, attack: Callable[[Any], Any]) -> float:
        cost = attack(lwe)
        print(f"{parameters.name}, {name}: {cost!r}", file=sys.stderr)
        return float(RR(cost["rop"]).log2())

    attacks = dict(ATTACKS)
    if secret.is_sparse:
        attacks |= SPARSE_ATTACKS
        if parameters.samples > n**2:
            attacks |= MANY_SAMPLE_ATTACKS
    bits = {name: run(name, attack) for name, attack in attacks.items()}
    least = min(bits.values())
    return least, {
        "n": str(n),
        "log₂ q": f"{math.log2(q):.1f}",
        "Error's σ": f"{float(error.stddev):.2f}",
        "Samples": f"{parameters.samples:,}",
        **{name: f"{value:.1f}" for name, value in bits.items()},
        "**Least**": f"**{least:.1f}**",
        "Core-SVP": f"{run('Core-SVP', core_svp):.1f}",
    }


def table(columns: dict[str, dict[str, str]]) -> str:
    # The longest column has the others' rows too, in order.
    labels = max(columns.values(), key=len)
    rows = [[label, *(column.get(label, "–") for column in columns.values())] for label in labels]
    head = ["", *(f"`{name}`" for name in columns)]
    lines = [f"| {' | '.join(row)} |" for row in [head, *rows]]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def main(names: list[str]) -> None:
    entries = json.loads(Path(__file__).with_name("parameters.json").read_text(encoding="utf-8"))
    sets = {entry["name"]: ParameterSet(**entry) for entry in entries}
    if unknown := [name for name in names if name not in sets]:
        sys.exit(f"error: no set is named {unknown[0]}: choose from {', '.join(sets)}")
    results = {name: estimate(sets[name]) for name in names or sets}
    print(table({name: column for name, (_, column) in results.items()}))
    if weak := [name for name, (bits, _) in results.items() if not bits >= TARGET_BITS]:
        sys.exit(f"error: under {TARGET_BITS} bits: {', '.join(weak)}")


if __name__ == "__main__":
    main(sys.argv[1:])
