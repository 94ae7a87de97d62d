"""JSON records become the columns that the validator reads."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import repeat
from typing import Any, Protocol

import orjson
import polars as pl

from scorer.scoring.events import fields
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.paths import FieldMap
from scorer.scoring.events.validate import Checked, RejectedPart, validate

_Row = dict[str, Any]
Problems = dict[int, tuple[str, str]]  # A record's index, to its reason and detail.
_NOTHING = type(None)
_CACHE_RECORDS = (
    2048  # Parsed records are read while still in the processor's cache, which halves their cost.
)


class SchemaSource(Protocol):
    async def learn(self, values: Sequence[bytes], waiting: Callable[[], None]) -> None: ...


class Decoder:
    def __init__(
        self,
        shared: FieldMap | None = None,
        predictions: FieldMap | None = None,
        results: FieldMap | None = None,
        registry: SchemaSource | None = None,
    ) -> None:
        self._maps = {
            "prediction": {**(shared or {}), **(predictions or {})},
            "result": {**(shared or {}), **(results or {})},
        }
        self._registry = registry

    async def learn(self, values: Sequence[bytes], waiting: Callable[[], None] = lambda: None) -> None:
        if self._registry:
            await self._registry.learn(values, waiting)

    def check(self, kind: Kind, values: Sequence[bytes], places: pl.DataFrame, now_ms: int) -> Checked:
        field_paths = {name: paths[0] for name, paths in self._maps[kind].items()}
        problems: Problems = {}
        slices = [places.clear()]
        for start in range(0, len(values), _CACHE_RECORDS):
            some, found = values[start : start + _CACHE_RECORDS], Problems()
            columns = read_fields(fields.FIELDS[kind], parse_records(some, found), some, field_paths, found)
            slices.append(places.slice(start, len(some)).hstack(columns))
            problems |= {start + index: problem for index, problem in found.items()}
        raw = pl.concat(slices, how="diagonal_relaxed", rechunk=True)
        events, rejects = validate(kind, raw.filter(~pl.int_range(pl.len()).is_in(list(problems))), now_ms)
        if problems:
            why = pl.DataFrame(list(problems.values()), schema=["reason", "detail"], orient="row")
            rejects = pl.concat([rejects, places[list(problems)].hstack(why)], how="diagonal")
        rejects = rejects.sort("partition", "offset")
        rows = rejects.join(places.with_row_index(), on=places.columns, maintain_order="left")["index"]
        letters = [RejectedPart(row, None, values[row][: fields.MAX_RECORD_BYTES]) for row in rows]
        return Checked(events, rejects, letters)


def check_records(
    kind: Kind, values: Sequence[bytes], places: pl.DataFrame, field_paths: Mapping[str, str], now_ms: int
) -> Checked:
    return Decoder({name: (path,) for name, path in field_paths.items()}).check(kind, values, places, now_ms)


def read_fields(
    names: Sequence[str],
    rows: list[_Row],
    values: Sequence[bytes],
    field_paths: Mapping[str, str],
    problems: Problems,
) -> list[pl.Series]:
    """Return a column for each of the named fields that any row has."""
    # Looking up the parser's own key objects skips comparing their text.
    keys = {key: key for key in set().union(*rows)}
    columns = []
    for name in names:
        # The contract's name still counts, as one map serves both kinds and an export has our names.
        paths = [field_paths.get(name), name, *(alias for alias, to in fields.ALIASES.items() if to == name)]
        if field_paths.get(name) == "":
            continue
        found = [
            keys.get(path, path)
            for path in dict.fromkeys(paths)
            if path and (path in keys or path.split(".")[0] in keys)
        ]
        if not found:
            continue
        cells = _cells(rows, found)
        types = set(map(type, cells)) - {_NOTHING}
        if types <= {str}:
            columns.append(pl.Series(name, cells, dtype=pl.String))
        elif name in fields.NAMES:
            columns.append(_names(name, cells, found, values, problems))
        elif types <= {int, float} and name in fields.NUMBERS:
            columns.append(pl.Series(name, cells, dtype=pl.Float64))
        else:
            columns.append(pl.Series(name, [_text(cell) for cell in cells], dtype=pl.String))
    return columns


def parse_records(values: Sequence[bytes], problems: Problems) -> list[_Row]:
    """Parse each value alone. One that is no JSON object is noted, and stands as an empty row."""
    sendable = list(values)
    if max(map(len, values), default=0) > fields.MAX_RECORD_BYTES:
        for index, size in enumerate(map(len, values)):
            if size > fields.MAX_RECORD_BYTES:
                detail = f"The record has {size:,} bytes; the limit is {fields.MAX_RECORD_BYTES:,}."
                sendable[index], problems[index] = b"{}", ("too_large", detail)
    rows: list[_Row] = []
    unread = map(orjson.loads, sendable)
    while len(rows) < len(values):
        try:
            rows.extend(unread)  # Keeps what it has read when a record fails, and goes on from there.
        except orjson.JSONDecodeError as error:
            problems[len(rows)] = "malformed", f"The record is not JSON in UTF-8: {error}."
            rows.append({})
    if set(map(type, rows)) - {dict}:
        for index in [index for index, row in enumerate(rows) if type(row) is not dict]:
            detail = "The record is JSON but not an object. Send one object per record."
            rows[index], problems[index] = {}, ("malformed", detail)
    return rows


def _cells(rows: list[_Row], paths: list[str]) -> list[Any]:
    """Take from each row the first of `paths` that it has."""
    path, *others = paths
    if "." in path:
        steps = path.split(".")
        cells = [row[path] if path in row else reduce(_step, steps, row) for row in rows]
    else:
        cells = list(map(dict.get, rows, repeat(path)))
    if not others:
        return cells
    return [
        other if cell in (None, "") else cell for cell, other in zip(cells, _cells(rows, others), strict=True)
    ]


def _step(node: Any, key: str) -> Any:
    if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
        return node[int(key)]
    return node.get(key) if isinstance(node, dict) else None


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict):
        return "[...]" if isinstance(cell, list) else "{...}"
    return str(cell).lower().removesuffix(".0")


def _names(
    name: str, cells: list[Any], paths: list[str], values: Sequence[bytes], problems: Problems
) -> pl.Series:
    """Spell the numbers among ids and names as they were sent."""
    for index, cell in enumerate(cells):
        if cell is None or type(cell) is str:
            continue
        if type(cell) is int:
            cells[index] = str(cell)
        elif type(cell) is float and (name != "match_id" or cell.is_integer()):
            # orjson rounds integers past 64 bits, and cannot tell version 1.10 from 1.1.
            try:
                digits = _cells([json.loads(values[index], parse_float=str, parse_int=str)], paths)[0]
            except RecursionError:
                digits = ""
                problems[index] = "malformed", "The record is nested too deeply."
            cells[index] = digits.removesuffix(".0") if name == "match_id" else digits
        else:
            problems.setdefault(index, ("bad_name", f"{name} is {_text(cell)}; expected text or an integer."))
            cells[index] = None
    return pl.Series(name, cells, dtype=pl.String)
