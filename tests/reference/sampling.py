"""The XOF, bit packing and samplers of the clue keys draft."""

from hashlib import shake_256


def le(length: int, value: int) -> bytes:
    return value.to_bytes(length, "little")


def integer(data: bytes) -> int:
    return int.from_bytes(data, "little")


def pack(width: int, values: list[int]) -> bytes:
    total = sum(value << width * i for i, value in enumerate(values))
    return le((len(values) * width + 7) // 8, total)


def unpack(width: int, data: bytes) -> list[int]:
    total = integer(data)
    return [(total >> width * i) % 2**width for i in range(8 * len(data) // width)]


class Xof:
    """A SHAKE256 stream, and the samplers that read from it."""

    def __init__(self, domain: str, *parts: bytes) -> None:
        self._shake = shake_256(b"".join(le(4, len(p)) + p for p in (domain.encode(), *parts)))
        self._output = b""
        self._position = 0

    def read(self, length: int) -> bytes:
        start = self._position
        self._position += length
        if self._position > len(self._output):
            # hashlib cannot continue a stream, so squeeze a longer prefix of it.
            self._output = self._shake.digest(2 * self._position)
        return self._output[start : self._position]

    def below(self, bound: int) -> int:
        return integer(self.read(8)) * bound >> 64

    def uniform(self, bound: int, count: int) -> list[int]:
        values: list[int] = []
        while len(values) < count:
            value = integer(self.read(4)) % 2 ** bound.bit_length()
            if value < bound:
                values.append(value)
        return values

    def fixed_weight(self, count: int, weight: int) -> list[int]:
        values = [0] * count
        left = weight
        for i in range(count):
            word = integer(self.read(8))
            if (word >> 10) * (count - i) >> 54 < left:
                values[i] = 1 if word % 2 == 0 else -1
                left -= 1
        return values

    def errors(self, count: int) -> list[int]:
        f = [1, -1] + [0] * 14
        return [f[byte % 16] + f[byte // 16] for byte in self.read(count)]

    def key_error(self, count: int) -> list[int]:
        while True:
            values = self.errors(count)
            if 4 * sum(value * value for value in values) <= count:
                return values
