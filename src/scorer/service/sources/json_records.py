"""JSON Lines, and JSON documents that hold objects. Each record is decoded as a worker decodes it."""

import json
import re
from collections.abc import Iterable, Iterator

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import decode, fields, values
from scorer.service.sources.columns import checked_plan, plan_columns, problem_with
from scorer.service.sources.layouts import KNOWN_FIELDS
from scorer.service.sources.request import Source
from scorer.service.sources.table import UNREADABLE, SourceTable

_DOCUMENT = re.compile(rb"\s*(\[\s*[{\]]|\{\s*\n\s*\")")
_CHUNK_RECORDS = 1000  # Parsed objects are large, and quickest to read while still in the processor's cache.
_MOST_KEYS = 10_000  # Past this, keys are data, and only our own names are looked for.
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def read_json(name: str, stem: str, data: bytes, source: Source) -> SourceTable:
    records = _split_document(name, data) if _DOCUMENT.match(data) else data.splitlines()
    if len(records) == 1:
        records = _unwrapped(records[0], source)
    keys: set[str] = set()
    paths: dict[str, str] = {}
    frames: list[pl.DataFrame] = []
    unreadable: list[tuple[int, str, str, str]] = []
    start = 0
    while some := records[start : start + _CHUNK_RECORDS]:
        problems: decode.Problems = {}
        rows = decode.parse_records(some, problems)
        new_keys = set().union(*rows) - keys
        if len(keys) > _MOST_KEYS:
            new_keys &= {*KNOWN_FIELDS, *fields.ALIASES}
        if new_keys:
            keys |= new_keys
            earlier, picks = paths, plan_columns(sorted(keys), source).picks
            paths = {field: pick.path for field, pick in picks.items()}
            if not earlier.items() <= paths.items():  # A new key changes what an earlier one means.
                start, frames, unreadable = 0, [], []
                continue
        columns = [
            column
            for column in decode.read_fields(list(paths), rows, some, paths, problems)
            if column.count()
        ]
        frame = pl.DataFrame(
            [*columns, pl.int_range(start + 1, start + len(some) + 1, eager=True).alias("offset")]
        )
        frames.append(frame.filter(~pl.int_range(pl.len()).is_in(list(problems))) if problems else frame)
        unreadable += [
            (start + index + 1, *why, some[index].decode(errors="replace"))
            for index, why in problems.items()
            if some[index].strip()
        ]
        start += len(some)
    if not keys:
        cause = f", line {unreadable[0][0]:,}: {unreadable[0][2]}" if unreadable else " has no records."
        raise ScorerError(name + cause)
    # Nested paths are named so that messages can list and suggest them.
    nested = {path for row in decode.parse_records(records[:20], {}) for path in _paths(row)} - keys
    plan = checked_plan(name, [*sorted(keys), *sorted(nested)], source)
    return SourceTable(
        name,
        stem,
        plan,
        _joined(frames, paths),
        pl.DataFrame(unreadable, UNREADABLE, orient="row"),
        is_json=True,
    )


def _unwrapped(record: bytes, source: Source) -> list[bytes]:
    """Return the rows of a lone object that is a whole table, as APIs and pandas write them."""
    try:
        document = json.loads(record)
    except ValueError, RecursionError:
        return [record]
    if not document or not isinstance(document, dict):
        return [record]
    members = document.values()
    if all(isinstance(column, dict) and column and "".join(column).isdecimal() for column in members):
        rows = [{name: column.get(row) for name, column in document.items()} for row in next(iter(members))]
        return [json.dumps(row).encode() for row in rows]
    lists = [each for each in members if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(lists) == 1 and problem_with(plan_columns(list(document), source), source):
        return [json.dumps(row).encode() for row in lists[0]]
    return [record]


def _paths(node: dict[str, object], prefix: str = "", depth: int = 3) -> Iterator[str]:
    for key, value in node.items():
        if isinstance(value, dict) and depth:
            yield from _paths(value, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key


def _joined(frames: list[pl.DataFrame], names: Iterable[str]) -> pl.DataFrame:
    """A field may be all numbers in one chunk and text in another, or have no value at all."""
    text = {column.name for frame in frames for column in frame if column.dtype == pl.String}
    alike = (
        frame.with_columns(
            values.as_text(column) for column in frame if column.name in text and column.dtype != pl.String
        )
        for frame in frames
    )
    cells = pl.concat(alike, how="diagonal", rechunk=True)
    return cells.with_columns(
        pl.lit(None, pl.String).alias(name) for name in names if name not in cells.columns
    )


def _split_document(name: str, data: bytes) -> list[bytes]:
    """Cut an array, or a run of indented objects, into records that are spelled as they were."""
    text = data.decode(errors="surrogateescape").rstrip()
    is_array = text.lstrip().startswith("[")
    position = text.index("[") + 1 if is_array else 0
    decoder = json.JSONDecoder(parse_int=str)
    records: list[bytes] = []
    try:
        while True:
            between = _BETWEEN_VALUES.match(text, position)
            start = between.end() if between else position
            if text[start : start + 2] == ("]" if is_array else ""):
                return records
            _, position = decoder.raw_decode(text, start)
            records.append(text[start:position].encode(errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise ScorerError(f"{name} is not valid JSON: {error}.") from None
