"""Splitting a request's body into records, byte for byte as they were sent."""

import codecs
import json
import re
from collections.abc import Sequence

import orjson

MAX_BODY_BYTES = 32 * 2**20
MAX_RECORDS = 250_000

_SCANNER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_BETWEEN = re.compile(r"\s*([,\]]?)\s*")


class TooLargeError(Exception):
    pass


def split_records(body: bytes) -> tuple[Sequence[int], list[bytes]]:
    """Return the records of an object, an array or JSON Lines, and the row or line number of each."""
    body = body.removeprefix(codecs.BOM_UTF8)
    records = _elements(body) if body.lstrip().startswith(b"[") else _lone_document(body)
    if records is not None:
        return range(1, len(records) + 1), records
    if body.count(b"\n") > MAX_RECORDS:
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
    text = body.decode("latin-1").strip()  # One character per byte, whatever the bytes are.
    if re.fullmatch(r"\[\s*\]", text):
        return []
    records: list[bytes] = []
    position = len(text) - len(text[1:].lstrip())
    while len(records) < MAX_RECORDS:
        try:
            _, end = _SCANNER.raw_decode(text, position)
        except (ValueError, RecursionError):
            return None
        records.append(text[position:end].encode("latin-1"))
        between = _BETWEEN.match(text, end)
        if not between or between[1] != ",":
            return records if between and between[1] and between.end() == len(text) else None
        position = between.end()
    raise TooLargeError
