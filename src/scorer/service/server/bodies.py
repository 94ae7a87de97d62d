"""Splitting a request's body into records, byte for byte as they were sent."""

import codecs
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import orjson

MAX_BODY_BYTES = 32 * 2**20
MAX_RECORDS = 250_000

_DEPTH_CHANGES = bytes((byte in b"[{") - (byte in b"]}") & 0xFF for byte in range(256))


class TooLargeError(Exception):
    pass


def split_records(body: bytes) -> tuple[Sequence[int], list[bytes]]:
    """Return the records of an object, an array or JSON Lines, and the row or line number of each."""
    body = body.removeprefix(codecs.BOM_UTF8)
    records = _elements(body) if body.lstrip().startswith(b"[") else _lone_document(body)
    if records is not None:
        return range(1, len(records) + 1), records
    if body.count(b"\n", 0, -1) >= MAX_RECORDS:
        raise TooLargeError
    lines = body.split(b"\n")
    rows = [number for number, line in enumerate(lines, 1) if line and not line.isspace()]
    return rows, [lines[row - 1] for row in rows]


def _lone_document(body: bytes) -> list[bytes] | None:
    """Only a document that is spread over lines needs telling from JSON Lines."""
    if len(body) > 2**20:
        return None
    try:
        orjson.loads(body)
    except orjson.JSONDecodeError:
        return None
    return [body]


def _elements(body: bytes) -> list[bytes] | None:
    """Cut an array at its own commas. Nothing is parsed, so no element can fill memory or spoil another."""
    body = body.strip()
    unescaped = body.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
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
    if np.count_nonzero(commas) >= MAX_RECORDS:
        raise TooLargeError
    cuts = [0, *np.flatnonzero(commas).tolist(), len(body) - 1]
    records = [body[start + 1 : end].strip() for start, end in pairwise(cuts)]
    return records if records != [b""] else []
