"""The set of distinct events of one kind, held compactly and indexed by match."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from scorer.scoring.arrays import Array, Columns, Lists, Names, distinct, run_starts
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE, SCHEMAS

NO_TIME = -(2**62)  # Sorts lowest, as an absent time must.
NO_CODE = 255

# How each type is stored, and the value that stands for null. A text is stored as its id.
_STORED: dict[object, tuple[DTypeLike, float]] = {
    pl.String: (np.int32, 0),
    pl.Float64: (np.float64, np.nan),
    pl.Int64: (np.int64, NO_TIME),
    pl.Int32: (np.int32, -1),
    pl.UInt8: (np.uint8, NO_CODE),
    pl.Boolean: (np.bool_, False),
}


def nullable(values: Array) -> pl.Series:
    """Turn a stored array back into a series with nulls."""
    series = pl.Series(values, nan_to_null=True)
    if not series.dtype.is_integer():
        return series
    absent = values == _STORED[series.dtype.base_type()][1]
    return series.set(pl.Series(absent), None) if absent.any() else series


class Store:
    def __init__(self, kind: Kind, names: Mapping[str, Names]) -> None:
        self._schema = SCHEMAS[kind]
        self._names = names
        self.columns = Columns({name: _STORED[dtype.base_type()] for name, dtype in self._schema.items()})
        self.by_match = Lists(np.int32)
        self.last_received = NO_TIME

    def __len__(self) -> int:
        return self.columns.size

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def take(self, name: str, rows: Array) -> Array:
        return self.columns.take(name, rows)

    def add(self, events: pl.DataFrame) -> Array:
        """Add events, and return the matches that they name."""
        held = len(self)
        self.columns.resize(held + events.height)
        for column in events.iter_columns():
            if column.null_count() == events.height:
                continue
            if column.dtype == pl.String:
                self[column.name][held:] = self._names[column.name].encode(column)
            else:
                absent = _STORED[column.dtype.base_type()][1]
                self[column.name][held:] = (
                    column.fill_null(absent) if column.has_nulls() else column
                ).to_numpy()
        self.last_received = int(self["received_at"][held:].max(initial=self.last_received))
        match_count = len(self._names["match_id"])
        self.by_match.resize(match_count)
        matches = distinct(self["match_id"][held:], match_count)
        self._merge_repeats(matches, held)
        order = np.argsort(self["match_id"][held:], kind="stable") + held
        counts = np.bincount(self["match_id"][held:], minlength=match_count)[matches]
        self.by_match.replace_tails(matches, self.by_match.lengths[matches], counts, order)
        return matches

    def rows_of(self, matches: Array) -> Array:
        return self.by_match.get(matches).astype(np.intp)

    def series(self, name: str, rows: Array) -> pl.Series:
        values = self.take(name, rows)
        return (self._names[name].decode(values) if name in self._names else nullable(values)).alias(name)

    def frame(self, rows: Array, columns: Iterable[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([self.series(name, rows) for name in columns or self._schema])

    def rivals(self, rows: Array) -> Array:
        """Mark those of `rows` that share their match, and their model if any, with another of them."""
        keys = self.rivalry(rows)
        in_order = np.sort(keys)
        shared = in_order[1:][in_order[1:] == in_order[:-1]]
        if not len(shared):
            return np.zeros(len(rows), bool)
        return pl.Series(keys).is_in(pl.Series(shared[run_starts(shared)]).implode()).to_numpy()

    def rivalry(self, rows: Array) -> Array:
        keys = self.take("match_id", rows).astype(np.int64)
        return keys << 32 | self.take("model", rows) if "model" in self._schema else keys

    def _merge_repeats(self, matches: Array, held: int) -> None:
        """Events that agree in every field are one event, at the later place."""
        rows = np.concatenate([self.rows_of(matches), np.arange(held, len(self))])
        rows = rows[self.rivals(rows)]
        if not len(rows):
            return
        used = [name for name in self._schema if name in self.columns or name in PLACE]
        copies = (
            pl.DataFrame({"row": rows, **{name: self.take(name, rows) for name in used}})
            .sort(*PLACE)
            .group_by(name for name in used if name not in PLACE)
            .agg("row", keeper=pl.col("row").min(), latest=pl.col("row").last())
            .filter(pl.col("row").list.len() > 1)
        )
        if copies.is_empty():
            return
        keepers, latest = copies["keeper"].to_numpy(), copies["latest"].to_numpy()
        for name in PLACE:
            self[name][keepers] = self[name][latest]
        kept = np.ones(len(self) - held, bool)
        repeats = copies.select("row", "keeper").explode("row").filter(pl.col("row") != pl.col("keeper"))
        kept[repeats["row"].to_numpy() - held] = False
        for name in used:
            self[name][held : held + kept.sum()] = self[name][held:][kept]
        self.columns.resize(held + int(kept.sum()))
