"""The container of Unified Addresses and viewing keys: ZIP 316, Revision 0."""

from hashlib import blake2b

Items = dict[int, bytes]

ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
BECH32M = 0x2BC830A3
GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)
SIZE_WIDTHS = {0xFD: 2, 0xFE: 4, 0xFF: 8}


def _checksum(prefix: str, words: list[int]) -> int:
    codes = prefix.encode()
    state = 1
    for word in [c >> 5 for c in codes] + [0] + [c & 31 for c in codes] + words:
        top, state = state >> 25, (state & 0x1FFFFFF) << 5 | word
        for bit, term in enumerate(GENERATOR):
            if top >> bit & 1:
                state ^= term
    return state


def _words(value: int, count: int) -> list[int]:
    return [value >> 5 * i & 31 for i in reversed(range(count))]


def _bech32m_encode(prefix: str, data: bytes) -> str:
    padding = -8 * len(data) % 5
    words = _words(int.from_bytes(data, "big") << padding, (8 * len(data) + padding) // 5)
    words += _words(_checksum(prefix, words + [0] * 6) ^ BECH32M, 6)
    return prefix + "1" + "".join(ALPHABET[word] for word in words)


def _bech32m_decode(text: str) -> tuple[str, bytes]:
    prefix, _, rest = text.rpartition("1")
    bits = "".join(f"{ALPHABET.index(letter):05b}" for letter in rest[:-6])
    data = bytes(int(bits[i : i + 8], 2) for i in range(0, len(bits) - 7, 8))
    if _bech32m_encode(prefix, data) != text:
        raise ValueError("bad Bech32m checksum or padding")
    return prefix, data


def _xor(data: bytes, mask: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(data, mask))


def _f4jumble(data: bytes, inverse: bool) -> bytes:
    split = min(64, len(data) // 2)
    left, right = data[:split], data[split:]
    for step in (3, 2, 1, 0) if inverse else (0, 1, 2, 3):
        i = bytes([step // 2])
        if step % 2 == 0:
            blocks = (
                blake2b(left, person=b"UA_F4Jumble_G" + i + j.to_bytes(2, "little")).digest()
                for j in range((len(right) + 63) // 64)
            )
            right = _xor(right, b"".join(blocks))
        else:
            person = b"UA_F4Jumble_H" + i + bytes(2)
            left = _xor(left, blake2b(right, digest_size=split, person=person).digest())
    return left + right


def _write_size(size: int) -> bytes:
    if size < 0xFD:
        return bytes([size])
    tag = min(tag for tag, width in SIZE_WIDTHS.items() if size < 256**width)
    return bytes([tag]) + size.to_bytes(SIZE_WIDTHS[tag], "little")


def _read_size(data: bytes) -> tuple[int, bytes]:
    if data[0] < 0xFD:
        return data[0], data[1:]
    end = 1 + SIZE_WIDTHS[data[0]]
    return int.from_bytes(data[1:end], "little"), data[end:]


def encode(prefix: str, items: Items) -> str:
    """Encodes values by typecode under a human-readable prefix."""
    raw = b"".join(
        _write_size(typecode) + _write_size(len(value)) + value
        for typecode, value in sorted(items.items())
    )
    padded = raw + prefix.encode().ljust(16, b"\0")
    return _bech32m_encode(prefix, _f4jumble(padded, inverse=False))


def decode(text: str) -> tuple[str, Items]:
    """Inverts `encode`, and refuses any text that it would not write."""
    prefix, data = _bech32m_decode(text)
    raw = _f4jumble(data, inverse=True)[:-16]
    items: Items = {}
    while raw:
        typecode, raw = _read_size(raw)
        length, raw = _read_size(raw)
        items[typecode], raw = raw[:length], raw[length:]
    if encode(prefix, items) != text:
        raise ValueError("not a canonical unified encoding")
    return prefix, items
