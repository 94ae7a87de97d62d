"""A few of a table's rows, by which its columns are judged."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import orjson
import polars as pl

from scorer.scoring.events.paths import Row, follow, leaves

# Under each column's name or nested path. Lists, since most columns are judged by their name alone.
type Sample = dict[str, Sequence[str | None]]

END_ROWS = 500  # Taken from each end, as results are often missing at one of them.
_MOST_COLUMNS = 1000  # Past this, names are data.
_LONGEST_LIST = 3


def ends[T](rows: Sequence[T]) -> list[T]:
    return [*rows[:END_ROWS], *rows[max(END_ROWS, len(rows) - END_ROWS) :]]


def of_frame(header: Sequence[str], frame: pl.DataFrame) -> Sample:
    if frame.height > 2 * END_ROWS:
        frame = pl.concat([frame.head(END_ROWS), frame.tail(END_ROWS)])
    return _of_columns(header, map(_cells, frame))


def of_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Sample:
    filled = ends([row for row in rows if any(row) and row != header])
    columns = (column[1:] for column in zip_longest(header, *filled))
    return _of_columns(header, columns)


def of_records(rows: Sequence[Row], also: Sequence[str] = ()) -> Sample:
    paths = list(dict.fromkeys(path for row in rows for path in _paths(row)))[:_MOST_COLUMNS]
    return {path: [_text(follow(row, path)) for row in rows] for path in (*paths, *also)}


def _of_columns(header: Sequence[str], columns: Iterable[Sequence[Any]]) -> Sample:
    """A cell that holds an object, or JSON, gives a column for each value in it. Of equal names the first counts."""
    sample: Sample = {}
    for name, cells in zip(header[:_MOST_COLUMNS], columns, strict=False):
        if name.strip() and name not in sample:
            first = next(filter(None, cells), "")
            is_plain = isinstance(first, str) and not first.startswith(("{", "["))
            sample |= {name: cells} if is_plain else of_records([{name: _parsed(cell)} for cell in cells])
    return sample


def _cells(column: pl.Series) -> list[Any]:
    if column.dtype in (pl.Binary, pl.Object, pl.Duration):
        return [None] * column.len()
    return (column if column.dtype.is_nested() else column.cast(pl.String)).to_list()


def _paths(row: Row) -> Iterator[str]:
    for path in leaves(row):
        value = follow(row, path)
        if isinstance(value, list) and 0 < len(value) <= _LONGEST_LIST:
            yield from (f"{path}.{index}" for index in range(len(value)))
        else:
            yield path


def _parsed(cell: Any) -> Any:
    try:
        return orjson.loads(cell) if isinstance(cell, str) else cell
    except orjson.JSONDecodeError:
        return cell


def _text(value: Any) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value)
