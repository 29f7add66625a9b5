"""Keys, addresses, clues and matching: zip-drafts/draft-zcash-omr-clue-keys.md.

Written to be read. Nothing here takes constant time, so keep real keys away from it.
"""

import unified
from sampling import Xof, integer, le, pack, unpack

Polynomial = list[int]
Clue = list[int]

SUITE = b"\x01"
Q = 509
DEGREE = 512
WEIGHT = 128
KEPT = 16
STRIDE = DEGREE // KEPT
DIGITS = DEGREE + KEPT
BLANK: Clue = [0] * DEGREE + [254] * KEPT

SAPLING, ORCHARD, CLUE_KEY = 2, 3, 0xFFFA
CLUE_ONLY = b"\x80"
NETWORKS = {"uivk": "main", "uivktest": "test", "uivkregtest": "regtest"}

SLACK, MAX_SCORE = 54, 6400
CONSTANT_INDICES = (0, 2, 4, 6, 8, 10, 12, 14, 1, 3)
NEAR, FAR = 53, 4157


def centre(x: int) -> int:
    return (x + Q // 2) % Q - Q // 2


def multiply(x: Polynomial, y: Polynomial) -> Polynomial:
    """The product modulo Y^512 + 1, over the integers. Quickest if `y` is the sparse one."""
    product = [0] * DEGREE
    for shift, factor in enumerate(y):
        if factor:
            shifted = [-c for c in x[DEGREE - shift :]] + x[: DEGREE - shift]
            product = [p + factor * c for p, c in zip(product, shifted)]
    return product


def _add(x: list[int], y: list[int]) -> list[int]:
    return [(a + b) % Q for a, b in zip(x, y)]


def _alpha(seed: bytes) -> Polynomial:
    return Xof("omr/compact/alpha", seed).uniform(Q, DEGREE)


class Account:
    """The clue secret and clue keys of a Unified Incoming Viewing Key."""

    def __init__(self, viewing_key: str) -> None:
        prefix, items = unified.decode(viewing_key)
        typecode = ORCHARD if ORCHARD in items else SAPLING
        self.network = NETWORKS[prefix]
        self.root = Xof("zcash-omr/root", bytes([typecode]), items[typecode]).read(32)
        self.secret = Xof("zcash-omr/clue-secret", self.root, SUITE).fixed_weight(DEGREE, WEIGHT)

    def clue_key(self, index: int) -> bytes:
        """The value of the address item at a diversifier index: the suite byte, then the key."""
        return self._key("zcash-omr/clue-key", le(11, index))

    def sapling_clue_key(self, receiver: bytes) -> bytes:
        """The same for an address with no Orchard receiver, if the account has an Orchard key."""
        return self._key("zcash-omr/sapling-clue-key", receiver)

    def _key(self, domain: str, name: bytes) -> bytes:
        xof = Xof(domain, self.root, SUITE, self.network.encode(), name)
        seed = xof.read(32)
        beta = _add(multiply(_alpha(seed), self.secret), xof.key_error(DEGREE))
        return SUITE + seed + pack(9, beta)

    def unreduced(self, clue: Clue) -> list[int]:
        """The 16 values that the draft calls x. Centring them gives d."""
        product = multiply([centre(a) for a in clue[:DEGREE]], self.secret)
        return [centre(b) - p for b, p in zip(clue[DEGREE:], product[::STRIDE])]


def linear_test(x: list[int]) -> bool:
    return sum(max(0, abs(centre(value)) - SLACK) ** 2 for value in x) <= MAX_SCORE


def constant_test(x: list[int]) -> bool:
    return all(abs(centre(x[i])) <= NEAR or abs(x[i]) > FAR for i in CONSTANT_INDICES)


def add_clue_key(address: str, item: bytes) -> str:
    """Adds the item. The caller vouches that the receivers are at the item's index."""
    prefix, items = unified.decode(address)
    if items.setdefault(CLUE_KEY, item) != item:
        raise ValueError("the address has a different item of typecode 0xFFFA")
    return unified.encode(prefix, items)


def clue_only_address(address: str, item: bytes) -> str:
    """The clue-only address for the Orchard receiver of `address`, whose clue key is `item`."""
    prefix, items = unified.decode(address)
    return unified.encode(prefix, {CLUE_KEY: CLUE_ONLY + items[ORCHARD] + item})


def make_clue(item: bytes, rseed: bytes) -> Clue:
    """The clue for a note, given the value of its recipient's address item."""
    suite, key = item[:1], item[1:]
    seed, beta = key[:32], unpack(9, key[32:])
    if len(item) != 609 or suite != SUITE or max(beta) >= Q:
        raise ValueError("not a clue key")
    xof = Xof("zcash-omr/clue", SUITE, rseed, key)
    u = xof.fixed_weight(DEGREE, WEIGHT)
    a = _add(multiply(_alpha(seed), u), xof.errors(DEGREE))
    b = _add(multiply(beta, u)[::STRIDE], xof.errors(KEPT))
    return a + b


def make_decoy(rseed: bytes) -> Clue:
    return Xof("zcash-omr/decoy", rseed).uniform(Q, DIGITS)


def clue_int(clue: Clue) -> int:
    total = 0
    for digit in reversed(clue):
        total = total * Q + digit
    return total


def clue_bytes(clue: Clue) -> bytes:
    return le(594, clue_int(clue))


def clue_hash(clue: Clue) -> bytes:
    return Xof("omr/compact/clue-hash", pack(9, clue)).read(32)


def decode_clue(data: bytes) -> Clue:
    rest = integer(data)
    clue = []
    for _ in range(DIGITS):
        rest, digit = divmod(rest, Q)
        clue.append(digit)
    return clue
