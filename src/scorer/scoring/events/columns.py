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
_OUR_KEYS = {*fields.FIELDS["prediction"], *fields.FIELDS["result"]}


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
    paths, cells = {}, {}
    for name in names:
        mapped = field_map.get(name, ())
        mapped = (mapped,) if isinstance(mapped, str) else mapped
        # Our own name still counts, as one map may serve both kinds.
        usual = (name, *(alias for alias, to in fields.ALIASES.items() if to == name))
        tried = () if "" in mapped else dict.fromkeys((*mapped, *usual))
        paths[name] = [
            known.get(path, path) for path in tried if path in known or path.split(".")[0] in known
        ]
        if mapped and RECEIPT in known:  # An export's lines were mapped when they first arrived.
            cells[name] = [
                row.get(name) if RECEIPT in row else cell
                for row, cell in zip(rows, _cells(rows, paths[name] or [""]), strict=True)
            ]
        elif paths[name]:
            cells[name] = _cells(rows, paths[name])
    types = {name: set(map(type, column)) for name, column in cells.items()}
    if any(Zero in own for own in types.values()):
        settle_zeros(cells)
        types = {name: set(map(type, column)) for name, column in cells.items()}
    wants_forecast = "p_home" in names and field_map.get("p_home") not in ("", ("",))
    if wants_forecast and _NOTHING in types.get("p_home", {_NOTHING}):
        used = {path for own in paths.values() for path in own if path != "p_home"}
        _lift_forecasts(
            rows,
            known.keys() - (_OUR_KEYS - {"label", "confidence"}) - (used - {"label", "confidence"}),
            cells,
            problems,
        )
        types |= {name: set(map(type, cells[name])) for name in (*PROBABILITIES, "label") if name in cells}
    columns = []
    for name, column in cells.items():
        own = types[name] - {_NOTHING}
        if name in fields.NAMES and not own <= {str}:
            column, own = _names(name, column, paths[name], values, problems), {str}
        columns.append(_series(name, column, own))
    return columns


def _cells(rows: list[Row], paths: list[str]) -> list[Any]:
    """Take from each row the first of `paths` that it has."""
    path, *others = paths
    cells = list(map(follow if "." in path else dict.get, rows, repeat(path)))
    if not others or not (None in cells or "" in cells):
        return cells
    return [
        other if cell in (None, "") else cell for cell, other in zip(cells, _cells(rows, others), strict=True)
    ]


def _lift_forecasts(rows: list[Row], keys: set[str], cells: dict[str, list[Any]], problems: Problems) -> None:
    """Fill in the probabilities of the rows that hold them under other names, among `keys`."""
    if len(keys) <= len(_OUR_KEYS) and not any(
        forecasts.may_hold(key, set(map(type, map(dict.get, rows, repeat(key))))) for key in keys
    ):
        return
    home, draw, away = (cells.setdefault(name, [None] * len(rows)) for name in PROBABILITIES)
    for index, row in enumerate(rows):
        if home[index] is draw[index] is away[index] is None and RECEIPT not in row:
            try:
                numbers = forecasts.lift({key: value for key, value in row.items() if key in keys})
            except RecordError as error:
                problems.setdefault(index, error.args)
            else:
                home[index], draw[index], away[index] = numbers or (None, None, None)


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
