"""Cutting JSON text into records, byte for byte as they were sent."""

import codecs
import re
import sys
from collections.abc import Sequence
from itertools import chain, pairwise

import msgspec
import numpy as np
import orjson

from scorer.scoring.events import feeds

_DEPTH_CHANGES = bytes((byte in b"[{") - (byte in b"]}") & 0xFF for byte in range(256))
_INDENTED, _BETWEEN_INDENTED = re.compile(rb'\{[ \r]*\n\s*"'), re.compile(rb"\n[ \t]*\}\s*\{")
_DOCUMENT_KEYS = [f'"{key}"'.encode() for key in feeds.DOCUMENT_KEYS]
_SHORTEST_EVENT = len('{"match_id":1}')


class TooManyRecordsError(Exception):
    pass


def split_records(text: bytes, most: int = sys.maxsize) -> tuple[Sequence[int], list[bytes]]:
    """Return the records of a document or of JSON Lines, and the row or line number of each."""
    text = text.removeprefix(codecs.BOM_UTF8)
    records = split_document(text, most)
    numbers: Sequence[int] = range(1, len(records or ()) + 1)
    if records is None:
        if text.count(b"\n", 0, -1) >= most:
            raise TooManyRecordsError
        lines = text.split(b"\n")
        numbers = [number for number, line in enumerate(lines, 1) if line and not line.isspace()]
        records = [lines[number - 1] for number in numbers]
        if _may_hold_a_feed(text) or text.startswith(b"[") or b"\n[" in text:
            parts = [[line] if (events := split_events(line)) is None else events for line in records]
            numbers = [number for number, own in zip(numbers, parts, strict=True) for _ in own]
            records = list(chain.from_iterable(parts))
    if len(records) > most:
        raise TooManyRecordsError
    return numbers, records


def split_document(text: bytes, most: int = sys.maxsize) -> list[bytes] | None:
    """Return the records of an array, a feed's document, a lone object or a run of indented ones.

    Anything else, such as JSON Lines, gives None.
    """
    text = text.strip()
    if text.startswith(b"["):
        documents = members(text, most)
    elif _INDENTED.match(text):
        documents = members(b"[" + _BETWEEN_INDENTED.sub(b"\n},{", text) + b"]", most)
    else:
        documents = [text] if _is_one_value(text) else None
    if documents is None or not _may_hold_a_feed(text):
        return documents
    parts = ([each] if (listed := _fixtures(each)) is None else listed for each in documents)
    return list(chain.from_iterable(parts))


def split_events(record: bytes) -> list[bytes] | None:
    """Return the events of one record that is an array of them or a feed's document, or else None."""
    if not record.lstrip().startswith(b"["):
        return _fixtures(record)
    try:
        # An array of scraps is one bad record, and not a reject for every other byte.
        elements = members(record, most=len(record) // _SHORTEST_EVENT + 8)
    except TooManyRecordsError:
        return None
    return elements if elements and any(each.startswith(b"{") for each in elements) else None


def _may_hold_a_feed(text: bytes) -> bool:
    return any(key in text for key in _DOCUMENT_KEYS)


def _is_one_value(text: bytes) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError, RecursionError:
        return False
    return True


def _fixtures(text: bytes) -> list[bytes] | None:
    if not _may_hold_a_feed(text):
        return None
    try:
        listed = feeds.fixtures(orjson.loads(text))
        return None if listed is None else list(map(orjson.dumps, listed))
    except orjson.JSONDecodeError, orjson.JSONEncodeError:
        return None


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
