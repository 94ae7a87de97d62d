"""Rows become the columns that the validator reads."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import repeat
from typing import Any
from uuid import UUID

import polars as pl

from scorer.scoring.events import fields, forecasts
from scorer.scoring.events.fields import PROBABILITIES, RECEIPT
from scorer.scoring.events.formats import confluent
from scorer.scoring.events.formats.zeros import Zero, settle_zeros
from scorer.scoring.events.paths import RecordError, Row, follow
from scorer.scoring.events.records import Problems

_NOTHING = type(None)
_SIDE_NAMES = ("competition", *fields.TEAMS)
_NO_FORECAST = {*fields.FIELDS["prediction"], *fields.FIELDS["result"]} - {"confidence"}
_FEW_KEYS = 50  # With more, looking through each row costs less than a pass for each key.


def read_fields(
    names: Sequence[str],
    rows: list[Row],
    values: Sequence[bytes],
    field_map: Mapping[str, str | tuple[str, ...]],
    problems: Problems,
    keys: Collection[str] | None = None,
) -> list[pl.Series]:
    """Return a column for each of the named fields that any row has. `keys`, if known, are all that rows have."""
    # Looking up the parser's own key objects skips comparing their text.
    known = {key: key for key in (set().union(*rows) if keys is None else keys)}
    mapped = {name: (own,) if isinstance(own, str) else own for name, own in field_map.items()}
    paths = {name: _paths(name, mapped.get(name, ()), known) for name in names}
    cells = {name: _cells(rows, own) for name, own in paths.items() if own}
    if RECEIPT in known:  # An export's lines were mapped when they first arrived.
        for name in filter(mapped.__contains__, names):
            as_mapped = zip(rows, cells.get(name, repeat(None)), strict=False)
            cells[name] = [row.get(name) if RECEIPT in row else cell for row, cell in as_mapped]
    types = _types(cells)
    if any(Zero in own for own in types.values()):
        settle_zeros(cells)
        types = _types(cells)
    lacks_probabilities = "p_home" in names and _NOTHING in types.get("p_home", {_NOTHING})
    if lacks_probabilities and "" not in mapped.get("p_home", ()):
        types |= _types(_lift_forecasts(rows, known.keys() - _NO_FORECAST, cells, problems))
    columns = []
    for name, column in cells.items():
        own_types = types[name] - {_NOTHING}
        if name in fields.NAMES and not own_types <= {str}:
            column, own_types = _names(name, column, paths[name], values, problems), {str}
        columns.append(_series(name, column, own_types))
    return columns


def _paths(name: str, mapped: tuple[str, ...], known: Mapping[str, str]) -> list[str]:
    """List where to look for a field. Our own name still counts, as one map may serve both kinds."""
    if "" in mapped:
        return []
    tried = dict.fromkeys((*mapped, name, *(alias for alias, to in fields.ALIASES.items() if to == name)))
    return [known.get(path, path) for path in tried if path in known or path.partition(".")[0] in known]


def _types(cells: Mapping[str, list[Any]]) -> dict[str, set[type]]:
    return {name: set(map(type, column)) for name, column in cells.items()}


def _cells(rows: list[Row], paths: list[str]) -> list[Any]:
    """Take from each row the first of `paths` that it has."""
    path, *others = paths
    cells = list(map(follow if "." in path else dict.get, rows, repeat(path)))
    if not others or not (None in cells or "" in cells):
        return cells
    return [
        other if cell in (None, "") else cell for cell, other in zip(cells, _cells(rows, others), strict=True)
    ]


def _lift_forecasts(
    rows: list[Row], keys: set[str], cells: dict[str, list[Any]], problems: Problems
) -> dict[str, list[Any]]:
    """Fill in the probabilities of the rows that hold them under other `keys`, and return those columns."""
    if len(keys) <= _FEW_KEYS and not any(
        forecasts.may_hold(key, set(map(type, map(dict.get, rows, repeat(key))))) for key in keys
    ):
        return {}
    home, draw, away = (cells.setdefault(name, [None] * len(rows)) for name in PROBABILITIES)
    for index, row in enumerate(rows):
        if home[index] is draw[index] is away[index] is None and RECEIPT not in row:
            try:
                numbers = forecasts.lift({key: value for key, value in row.items() if key in keys})
            except RecordError as error:
                problems.setdefault(index, error.args)
            else:
                home[index], draw[index], away[index] = numbers or (None, None, None)
    return {name: cells[name] for name in PROBABILITIES}


def _series(name: str, cells: list[Any], types: set[type]) -> pl.Series:
    if types <= {str}:
        return pl.Series(name, cells, dtype=pl.String)
    if types <= {int, float} and name in fields.NUMBERS:
        return pl.Series(name, cells, dtype=pl.Float64)
    if types == {int} and name in fields.TIMES:
        with suppress(OverflowError, TypeError):
            return pl.Series(name, cells, dtype=pl.Int64)
    read = _score_or_text if name in ("outcome", "label") else _text
    return pl.Series(name, list(map(read, cells)), dtype=pl.String)


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, list | dict):
        return "[...]" if isinstance(cell, list) else "{...}"
    return str(cell).lower().removesuffix(".0")


def _score_or_text(cell: Any) -> str | None:
    """Spell {"home": 2, "away": 0} as a score."""
    if isinstance(cell, dict) and cell.keys() == {"home", "away"}:
        return (
            None if cell["home"] is cell["away"] is None else f"{_text(cell['home'])}-{_text(cell['away'])}"
        )
    return _text(cell)


def _names(
    name: str, cells: list[Any], paths: list[str], values: Sequence[bytes], problems: Problems
) -> list[Any]:
    """Spell the numbers among ids and names as they were sent."""
    for index, cell in enumerate(cells):
        if cell is None or type(cell) is str:
            continue
        if type(cell) in (int, Decimal, UUID):
            cells[index] = str(cell)
        elif type(cell) is float and (name != "match_id" or cell.is_integer()):
            digits = _digits(values[index], paths) or str(cell)
            cells[index] = digits.removesuffix(".0") if name == "match_id" else digits
        elif name in _SIDE_NAMES:
            cells[index] = own if isinstance(own := follow(cell, "name"), str) else None
        else:
            problems.setdefault(index, ("bad_name", f"{name} is {_text(cell)}; expected text or an integer."))
            cells[index] = None
    return cells


def _digits(value: bytes, paths: list[str]) -> str | None:
    """orjson rounds integers past 64 bits, and cannot tell version 1.10 from 1.1."""
    text = value[confluent.HEADER_BYTES :] if confluent.is_framed(value) else value
    try:
        record = json.loads(text, parse_float=str, parse_int=str)
    except ValueError, RecursionError:
        return None
    digits = _cells([record], paths)[0] if paths and isinstance(record, dict) else None
    return digits if isinstance(digits, str) else None
