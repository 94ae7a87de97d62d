"""A few of a table's rows, by which its columns are judged."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
import polars as pl

from scorer.scoring.events.paths import Row, follow, leaves

type Sample = dict[str, pl.Series]  # Text, under each column's name or nested path.

END_ROWS = 1000  # Taken from each end, as results are often missing at one of them.
_MOST_COLUMNS = 1000  # Past this, names are data.
_LONGEST_LIST = 3


def ends[T](rows: Sequence[T]) -> list[T]:
    return [*rows[:END_ROWS], *rows[max(END_ROWS, len(rows) - END_ROWS) :]]


def of_frame(header: Sequence[str], frame: pl.DataFrame) -> Sample:
    """A cell that holds an object, or JSON, gives a column for each value in it. Of equal names the first counts."""
    if frame.height > 2 * END_ROWS:
        frame = pl.concat([frame.head(END_ROWS), frame.tail(END_ROWS)])
    sample: Sample = {}
    for name, column in zip(header[:_MOST_COLUMNS], frame, strict=False):
        if not name.strip() or name in sample or column.dtype in (pl.Binary, pl.Object, pl.Duration):
            continue
        if column.dtype.is_nested():
            sample |= of_records([{name: cell} for cell in column.to_list()])
        elif column.dtype == pl.String and column.drop_nulls().head(1).str.contains(r"^[{\[]").any():
            sample |= of_records([{name: _parsed(cell)} for cell in column])
        else:
            sample[name] = column.cast(pl.String)
    return sample


def of_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Sample:
    width = min(len(header), _MOST_COLUMNS)
    filled = [[*row[:width], *[""] * (width - len(row))] for row in rows if any(row) and row != header]
    columns = zip(*filled, strict=True) if filled else [()] * width
    frame = pl.DataFrame([pl.Series(str(index), cells, pl.String) for index, cells in enumerate(columns)])
    return of_frame(header, frame.select(pl.all().replace("", None)))


def of_records(rows: Sequence[Row], also: Sequence[str] = ()) -> Sample:
    paths = list(dict.fromkeys(path for row in rows for path in _paths(row)))[:_MOST_COLUMNS]
    return {
        path: pl.Series([_text(follow(row, path)) for row in rows], dtype=pl.String)
        for path in (*paths, *also)
    }


def _paths(row: Row) -> Iterator[str]:
    for path in leaves(row):
        value = follow(row, path)
        if isinstance(value, list) and 0 < len(value) <= _LONGEST_LIST:
            yield from (f"{path}.{index}" for index in range(len(value)))
        else:
            yield path


def _parsed(cell: str | None) -> Any:
    try:
        return orjson.loads(cell or "null")
    except orjson.JSONDecodeError:
        return cell


def _text(value: Any) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value)
