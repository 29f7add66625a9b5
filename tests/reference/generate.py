"""Prints tests/vectors/reference.json, from the ZIP drafts and inputs.json alone.

This is a second implementation of clue keys, carriers and change tags. It shares no code with the
SDK, whose tests must agree with it.
"""

from __future__ import annotations

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import carriers
import clues
import unified
from clues import DEGREE, STRIDE, Account, Clue, Q
from sampling import Xof, le

Json = dict[str, Any]


def note_seed(label: str) -> bytes:
    return sha256(label.encode()).digest()


def clue_for(key: bytes | None, rseed: bytes) -> Clue:
    return clues.make_decoy(rseed) if key is None else clues.make_clue(key, rseed)


def note(key: bytes | None, rseed: bytes) -> Json:
    return {"clueKey": None if key is None else key.hex(), "rseed": rseed.hex()}


def address_vector(source: Json) -> Json:
    key = Account(source["viewingKey"]).clue_key(int(source["index"]))
    return {
        "viewingKey": source["viewingKey"],
        "index": source["index"],
        "plain": source["plain"],
        "address": clues.add_clue_key(source["plain"], key),
        "clueKey": key.hex(),
    }


def sapling_address_vector(source: Json) -> Json:
    receiver = unified.decode(source["plain"])[1][clues.SAPLING]
    key = Account(source["viewingKey"]).sapling_clue_key(receiver)
    address = clues.add_clue_key(source["plain"], key)
    return {**address_vector(source), "address": address, "clueKey": key.hex()}


def clue_only_address_vector(source: Json) -> Json:
    ordinary = address_vector(source)
    prefix, items = unified.decode(source["plain"])
    return {
        **ordinary,
        "plain": unified.encode(prefix, {clues.ORCHARD: items[clues.ORCHARD]}),
        "address": clues.clue_only_address(source["plain"], bytes.fromhex(ordinary["clueKey"])),
    }


def change_tag_vector(source: Json) -> Json:
    inputs = {name: source[name] for name in ("viewingKey", "internalIvk", "nullifier", "cmx")}
    key = carriers.tag_key(bytes.fromhex(source["internalIvk"]))
    tag = carriers.change_tag(key, bytes.fromhex(source["nullifier"]), bytes.fromhex(source["cmx"]))
    return {**inputs, "tagKey": key.hex(), "tag": tag.hex()}


def tagged_pczt_vector(source: Json) -> Json:
    change = source["change"]
    tag, before = change_tag_vector(change)["tag"], change["outCiphertext"]
    assert source["pczt"].count(before) == 1
    return {
        "viewingKey": change["viewingKey"],
        "pczt": source["pczt"],
        "tag": tag,
        "tagged": source["pczt"].replace(before, tag + before[len(tag) :]),
    }


def clue_vector(key: bytes | None, rseed: bytes) -> Json:
    clue = clue_for(key, rseed)
    return {
        **note(key, rseed),
        "clue": clues.clue_bytes(clue).hex(),
        "hash": clues.clue_hash(clue).hex(),
    }


def script_vector(keys: dict[int, bytes | None]) -> Json:
    notes = {index: (key, note_seed(f"script {index}")) for index, key in keys.items()}
    return {
        "outputs": [{**note(*paid), "index": index} for index, paid in notes.items()],
        "script": carriers.op_return({i: clue_for(*paid) for i, paid in notes.items()}).hex(),
    }


def shielded_vector(key: bytes | None, index: int, carrier: int, outputs: int) -> Json:
    rseed = note_seed(f"shielded {index} {carrier} {outputs}")
    data = carriers.shielded(clue_for(key, rseed), rseed, index, carrier, outputs)
    return {
        **note(key, rseed),
        "index": index,
        "carrier": carrier,
        "outputs": outputs,
        "bytes": data.hex(),
    }


def row_vector(scripts: list[bytes], sapling_outputs: int, actions: list[bytes]) -> Json:
    return {
        "scripts": [script.hex() for script in scripts],
        "saplingOutputs": sapling_outputs,
        "actions": [action.hex() for action in actions],
        "rows": [
            {"target": row.target, "hash": clues.clue_hash(row.clue).hex()}
            for row in carriers.rows(scripts, sapling_outputs, actions)
        ],
    }


def row_vectors(key: bytes) -> list[Json]:
    rseed = note_seed("rows")
    clue = clues.make_clue(key, rseed)
    one = carriers.op_return({1: clue})
    two = carriers.op_return({0: clues.make_decoy(rseed), 65534: clue})
    carrier = carriers.shielded(clue, rseed, paid=0, carrier=3, outputs=5)
    ordinary = Xof("ciphertexts").read(660)

    p2pkh = b"\x76\xa9\x14" + bytes(20) + b"\x88\xac"
    foreign = b"\x6a\x05hello"
    other_suite = one[:6] + b"\x02" + one[7:]
    other_push = one[:308] + b"\x4c" + one[309:]
    untagged = [foreign, carriers.HEADER, two[:-1], one + b"\x00", other_suite, other_push]
    push = carriers.PUSH + b"\xff" * carriers.HALF
    unreduced = carriers.HEADER + push + push
    descending = carriers.op_return({2: clue}) + one[len(carriers.HEADER) :]

    return [
        # Scripts come before actions, and pointers are read by remainder.
        row_vector([p2pkh, two], 2, [ordinary, carrier, b"\xff" * 660]),
        row_vector(untagged, 2, []),
        # Two tagged scripts: an integer above 509^528, and pointers out of order.
        row_vector([unreduced, descending], 4, []),
        # Blank rows: no output, no other output, and the blank clue itself.
        row_vector([one], 0, []),
        row_vector([], 0, [ordinary]),
        row_vector([], 1, [le(660, clues.clue_int(clues.BLANK))]),
    ]


def craft(account: Account, base: Clue, wanted: dict[int, int]) -> Clue:
    """Alters `base` so that x[i] is `wanted.get(i, 0)` modulo 509, and the first is exact."""
    index, value = next(iter(wanted.items()))
    a = [clues.centre(digit) for digit in base[:DEGREE]]
    # Move a until x[index] needs a negative b, which a reader must centre to get right.
    missing = -100 - value - clues.multiply(a, account.secret)[STRIDE * index]
    for i in range(DEGREE):
        j = STRIDE * index - i
        sign = account.secret[j] if j >= 0 else -account.secret[DEGREE + j]
        moved = max(-254, min(254, a[i] + sign * missing))
        missing -= sign * (moved - a[i])
        a[i] = moved
    product = clues.multiply(a, account.secret)[::STRIDE]
    clue = [digit % Q for digit in a + [p + wanted.get(i, 0) for i, p in enumerate(product)]]
    assert account.unreduced(clue)[index] == value
    return clue


def matching_vector(viewing_key: str, clue: Clue, linear: bool, constant: bool) -> Json:
    x = Account(viewing_key).unreduced(clue)
    assert (clues.linear_test(x), clues.constant_test(x)) == (linear, constant)
    return {
        "viewingKey": viewing_key,
        "clue": clues.clue_bytes(clue).hex(),
        "values": [clues.centre(value) for value in x],
        "linear": linear,
        "constant": constant,
    }


def matching_vectors(owner: str, stranger: str) -> list[Json]:
    account = Account(owner)
    own = clues.make_clue(account.clue_key(0), note_seed("own"))
    at_other_index = clues.make_clue(account.clue_key(2**88 - 1), note_seed("other index"))
    strangers = clues.make_clue(Account(stranger).clue_key(0), note_seed("stranger"))
    on_bound = {5: 54 + 48, 15: -54 - 64}  # The excesses' squares sum to 6,400.
    crafted = [
        (on_bound, True, True),
        ({**on_bound, 7: 55}, False, True),
        ({1: 53, 3: -53, 14: 53}, True, True),
        ({3: 54}, True, False),
        ({14: -54}, True, False),
        ({1: 4157}, True, False),  # 85 modulo 509.
        ({1: 4158}, True, True),
        ({8: -4157, 9: 134}, False, False),
        ({8: -4158, 9: 134}, False, True),
        ({i: 254 for i in range(5, 16, 2)}, False, True),  # The constant test reads none of these.
    ]
    return [
        matching_vector(owner, own, True, True),
        matching_vector(owner, at_other_index, True, True),
        matching_vector(stranger, strangers, True, True),
        matching_vector(owner, strangers, False, False),
        matching_vector(owner, clues.BLANK, False, False),
        *(
            matching_vector(owner, craft(account, own, wanted), linear, constant)
            for wanted, linear, constant in crafted
        ),
    ]


def pczt_vector(source: Json) -> Json:
    recipient = address_vector(source["recipient"])
    rseed = bytes.fromhex(source["rseed"])
    clue = clues.make_clue(bytes.fromhex(recipient["clueKey"]), rseed)
    sapling = source["saplingOutputs"]
    paid = sapling + source["paidAction"]
    if source["carrier"] == "shielded":
        carrier = sapling + source["dummyAction"]
        data = carriers.shielded(clue, rseed, paid, carrier, sapling + source["actions"])
    else:
        data = carriers.op_return({paid: clue})
    return {
        "carrier": source["carrier"],
        "viewingKey": recipient["viewingKey"],
        "recipient": recipient["address"],
        "pczt": source["pczt"],
        "bytes": data.hex(),
    }


def vectors(inputs: Json) -> Json:
    addresses = [address_vector(source) for source in inputs["addresses"]]
    first, last = addresses[0], addresses[-1]
    alice, bob = bytes.fromhex(first["clueKey"]), bytes.fromhex(last["clueKey"])
    return {
        "addresses": addresses,
        "saplingAddresses": [sapling_address_vector(s) for s in inputs["saplingAddresses"]],
        "formerAddresses": [address_vector(source) for source in inputs["saplingAddresses"]],
        "clueOnlyAddresses": [clue_only_address_vector(s) for s in inputs["addresses"][:3]],
        "clues": [
            clue_vector(alice, note_seed("clue")),
            clue_vector(alice, bytes(32)),
            clue_vector(bob, note_seed("clue")),
            clue_vector(None, note_seed("clue")),
        ],
        "scripts": [
            script_vector({1: alice}),
            script_vector({258: bob, 0: alice, 7: None}),
        ],
        "shielded": [
            shielded_vector(alice, index=0, carrier=1, outputs=2),
            shielded_vector(alice, index=1, carrier=0, outputs=2),
            shielded_vector(bob, index=0, carrier=2, outputs=3),
            shielded_vector(bob, index=299, carrier=4, outputs=300),
            shielded_vector(None, index=3, carrier=2, outputs=6),
        ],
        "rows": row_vectors(alice),
        "matching": matching_vectors(first["viewingKey"], last["viewingKey"]),
        "pczts": [pczt_vector(source) for source in inputs["pczts"]],
        "changeTags": [change_tag_vector(source) for source in inputs["changeTags"]],
        "taggedPczts": [tagged_pczt_vector(s) for s in inputs["pczts"] if "change" in s],
    }


if __name__ == "__main__":
    text = Path(__file__).with_name("inputs.json").read_text(encoding="utf-8")
    print(json.dumps(vectors(json.loads(text)), indent=2))
