"""A report as compressed JSON. That of 100,000 models is hundreds of megabytes, and is never held whole."""

from collections.abc import Iterator
from compression import zstd
from itertools import batched

import orjson

from scorer.service.findings import JudgedReport

_CARDS_PER_PIECE = 128


def pack(report: JudgedReport) -> list[bytes]:
    """Return pieces that, each decompressed, add up to the report's JSON."""
    return [zstd.compress(piece, level=1) for piece in _pieces(report)]


def unpack(pieces: list[bytes]) -> Iterator[bytes]:
    return map(zstd.decompress, pieces)


def unpacked_size(pieces: list[bytes]) -> int:
    return sum(zstd.get_frame_info(piece).decompressed_size or 0 for piece in pieces)


def _pieces(report: JudgedReport) -> Iterator[bytes]:
    rest = {key: value for key, value in report.items() if key != "models"}
    yield orjson.dumps(rest).removesuffix(b"}") + b',"models":{'
    for number, cards in enumerate(batched(report["models"].items(), _CARDS_PER_PIECE, strict=False)):
        members = orjson.dumps(dict(cards))[1:-1]
        yield b"," + members if number else members
    yield b"}}"
