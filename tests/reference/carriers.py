"""Both carriers, and change tags: zip-drafts/draft-zcash-omr-clue-carriers.md."""

from __future__ import annotations

from hashlib import blake2b
from typing import NamedTuple

from clues import BLANK, DIGITS, SUITE, Clue, Q, clue_bytes, clue_int, decode_clue
from sampling import Xof, integer, le

HEADER = b"\x6a\x05ZOMR" + SUITE
PUSH = b"\x4d\x2a\x01"
HALF = 298
ENTRY = 2 * (len(PUSH) + HALF)
MAX_ENTRIES = 16
SPREAD = 658


class Row(NamedTuple):
    """A candidate clue, and the number of the output that it points to."""

    target: int | None
    clue: Clue


BLANK_ROW = Row(None, BLANK)


def op_return(clues: dict[int, Clue]) -> bytes:
    """The script that carries clues, given by the numbers of their paid outputs."""
    if not 1 <= len(clues) <= MAX_ENTRIES:
        raise ValueError("a script holds 1 to 16 clues")
    script = HEADER
    for number, clue in sorted(clues.items()):
        data = le(2, number) + clue_bytes(clue)
        script += PUSH + data[:HALF] + PUSH + data[HALF:]
    return script


def shielded(clue: Clue, rseed: bytes, paid: int, carrier: int, outputs: int) -> bytes:
    """The two ciphertexts of the action numbered `carrier`, for the output numbered `paid`."""
    xof = Xof("zcash-omr/shielded-carrier", rseed)
    others = outputs - 1
    rank = paid if paid < carrier else paid - 1
    pointer = rank + others * xof.below((65536 - rank + others - 1) // others)
    while True:
        draw = integer(xof.read(SPREAD))
        value = draw - draw % Q**DIGITS + clue_int(clue)
        if value < 256**SPREAD:
            return le(SPREAD, value) + le(2, pointer)


def tag_key(internal_ivk: bytes) -> bytes:
    return Xof("zcash-omr/change-tag-key", internal_ivk).read(32)


def change_tag(key: bytes, nullifier: bytes, cmx: bytes) -> bytes:
    """The first three bytes of the outCiphertext of an action that gives change."""
    message = key + nullifier[:7] + cmx[:2]
    return blake2b(message, digest_size=32, person=b"ZcashOmrChangeTg").digest()[:3]


def _entries(script: bytes) -> list[bytes]:
    """Each entry's two pushes, joined. A script that is not tagged has no entries."""
    count, extra = divmod(len(script) - len(HEADER), ENTRY)
    if not script.startswith(HEADER) or extra or not 1 <= count <= MAX_ENTRIES:
        return []
    pushes = [script[i : i + ENTRY // 2] for i in range(len(HEADER), len(script), ENTRY // 2)]
    if not all(push.startswith(PUSH) for push in pushes):
        return []
    return [a[len(PUSH) :] + b[len(PUSH) :] for a, b in zip(pushes[::2], pushes[1::2])]


def rows(scripts: list[bytes], sapling_outputs: int, actions: list[bytes]) -> list[Row]:
    """A transaction's rows, from its output scripts and its Ironwood actions' ciphertexts."""
    outputs = sapling_outputs + len(actions)
    found = []
    for script in scripts:
        for data in _entries(script):
            if outputs == 0:
                found.append(BLANK_ROW)
            else:
                found.append(Row(integer(data[:2]) % outputs, decode_clue(data[2:])))
    for number, data in enumerate(actions, sapling_outputs):
        if outputs == 1:
            found.append(BLANK_ROW)
        else:
            rank = integer(data[SPREAD:]) % (outputs - 1)
            found.append(Row(rank if rank < number else rank + 1, decode_clue(data[:SPREAD])))
    return [BLANK_ROW if row.clue == BLANK else row for row in found]
