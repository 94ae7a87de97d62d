"""Cutting JSON text into records, byte for byte as they were sent."""

import codecs
import sys
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import orjson

_DEPTH_CHANGES = bytes((byte in b"[{") - (byte in b"]}") & 0xFF for byte in range(256))


class TooManyRecordsError(Exception):
    pass


def split_records(text: bytes, most: int = sys.maxsize) -> tuple[Sequence[int], list[bytes]]:
    """Return the records of a document or of JSON Lines, and the row or line number of each."""
    text = text.removeprefix(codecs.BOM_UTF8)
    records = split_document(text, most)
    if records is not None:
        return range(1, len(records) + 1), records
    if text.count(b"\n", 0, -1) >= most:
        raise TooManyRecordsError
    lines = text.split(b"\n")
    rows = [number for number, line in enumerate(lines, 1) if line and not line.isspace()]
    return rows, [lines[row - 1] for row in rows]


def split_document(text: bytes, most: int = sys.maxsize) -> list[bytes] | None:
    """Return an array's elements, or a lone object. Anything else, such as JSON Lines, gives None."""
    text = text.strip()
    if text.startswith(b"["):
        return members(text, most)
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return [text]


def members(text: bytes, most: int = sys.maxsize) -> list[bytes] | None:
    """Cut an array at its own commas. Nothing is parsed, so no element can fill memory or spoil another."""
    text = text.strip()
    unescaped = text.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    characters = np.frombuffer(unescaped, np.uint8)
    quoted = np.logical_xor.accumulate(characters == ord('"'))
    depth = np.frombuffer(unescaped.translate(_DEPTH_CHANGES), np.int8).astype(np.int16)
    depth[quoted] = 0
    depth.cumsum(dtype=depth.dtype, out=depth)
    if depth[-1] or not depth[:-1].all():
        return None
    commas = characters == ord(",")
    commas &= depth == 1
    commas[quoted] = False
    if np.count_nonzero(commas) >= most:
        raise TooManyRecordsError
    cuts = [0, *np.flatnonzero(commas).tolist(), len(text) - 1]
    records = [text[start + 1 : end].strip() for start, end in pairwise(cuts)]
    return records if records != [b""] else []
