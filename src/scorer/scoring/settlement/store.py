"""The set of distinct events of one kind, held compactly and indexed by match."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from scorer.scoring.arrays import Array, Columns, Names, distinct, run_starts
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE, SCHEMAS
from scorer.scoring.settlement.index import RowsByMatch

NO_TIME = -(2**62)  # Sorts lowest, as an absent time must.
NO_CODE = 255
FIRST_COVERED, LAST_COVERED, BOTH_COVERED = 1, 2, 3  # Which of an event's receipts are retracted.

# How each type is stored, and the value that stands for null. A text is stored as its id.
_STORED: dict[object, tuple[DTypeLike, float]] = {
    pl.String: (np.int32, 0),
    pl.Float64: (np.float64, np.nan),
    pl.Int64: (np.int64, NO_TIME),
    pl.Int32: (np.int32, -1),
    pl.UInt8: (np.uint8, NO_CODE),
    pl.Boolean: (np.bool_, False),
}
# These take no memory until an event is repeated, aliased or retracted.
_BOOKKEEPING: dict[str, tuple[DTypeLike, float]] = {
    **{f"last_{name}": _STORED[dtype.base_type()] for name, dtype in PLACE.items()},
    "id_as_sent": (np.int32, -1),
    "covered": (np.uint8, 0),
}


class Place(NamedTuple):
    received_at: Array
    partition: Array
    offset: Array

    def where(self, mask: Array, other: Place) -> Place:
        """Take the other's place where the mask holds."""
        if not mask.any():
            return self
        return Place(*(np.where(mask, theirs, own) for own, theirs in zip(self, other, strict=True)))


def nullable(values: Array) -> pl.Series:
    """Turn a stored array back into a series with nulls."""
    series = pl.Series(values, nan_to_null=True)
    if not series.dtype.is_integer():
        return series
    absent = values == _STORED[series.dtype.base_type()][1]
    return series.set(pl.Series(absent), None) if absent.any() else series


class Store:
    """The columns of PLACE hold an event's first place, and `match_id` the match that its id is an alias of."""

    def __init__(self, kind: Kind, names: Mapping[str, Names]) -> None:
        self.kind, self.names = kind, names
        self._schema = SCHEMAS[kind]
        layout = {name: _STORED[dtype.base_type()] for name, dtype in self._schema.items()}
        self.columns = Columns(layout | _BOOKKEEPING)
        self.by_match = RowsByMatch()
        self.last_received = NO_TIME
        self._survivors = np.empty(0, np.int32)  # By match id, as far as any has an alias.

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
                self[column.name][held:] = self.names[column.name].encode(column)
            else:
                absent = _STORED[column.dtype.base_type()][1]
                filled = column.fill_null(absent) if column.has_nulls() else column
                self[column.name][held:] = filled.to_numpy()
        if "received_at" in self.columns:
            self.last_received = int(self["received_at"][held:].max(initial=self.last_received))
        if "id_as_sent" in self.columns:
            self["id_as_sent"][held:] = self["match_id"][held:]
            self["match_id"][held:] = self.surviving(self["match_id"][held:])
        match_count = len(self.names["match_id"])
        self.by_match.resize(match_count)
        matches = distinct(self["match_id"][held:], match_count)
        self._merge_repeats(matches, held)
        self.by_match.add(self["match_id"][held:], np.arange(held, len(self)))
        return matches

    def alias(self, survivors: Array) -> None:
        """Move each row to the match that survives its id."""
        rows = np.arange(len(self))
        sent = self.ids_as_sent(rows)
        self._survivors = survivors
        self["id_as_sent"][:], self["match_id"][:] = sent, self.surviving(sent)
        self.by_match = RowsByMatch()
        self.by_match.resize(len(survivors))
        self.by_match.add(self["match_id"], rows)

    def surviving(self, matches: Array) -> Array:
        known, survivors = matches < len(self._survivors), matches.copy()
        survivors[known] = self._survivors.take(matches[known])
        return survivors

    def ids_as_sent(self, rows: Array) -> Array:
        return self.take("id_as_sent" if "id_as_sent" in self.columns else "match_id", rows)

    def rows_of(self, matches: Array) -> Array:
        return self.by_match.get(matches)

    def series(self, name: str, rows: Array) -> pl.Series:
        values = self.ids_as_sent(rows) if name == "match_id" else self.take(name, rows)
        return (self.names[name].decode(values) if name in self.names else nullable(values)).alias(name)

    def frame(self, rows: Array, columns: Iterable[str] | None = None) -> pl.DataFrame:
        """Return events with their ids as they were sent, at their first place."""
        return pl.DataFrame([self.series(name, rows) for name in columns or self._schema])

    def repeated(self, rows: Array) -> Array:
        repeated: Array = self.take("last_offset", rows) != NO_TIME
        return repeated

    def retracted(self, rows: Array) -> Array:
        retracted: Array = self.take("covered", rows) == BOTH_COVERED
        return retracted

    def places_as_received(self, rows: Array) -> tuple[Place, Place]:
        """Return each event's first and last place. They are the same unless it was repeated."""
        first = Place(*(self.take(name, rows) for name in PLACE))
        last = Place(*(self.take(f"last_{name}", rows) for name in PLACE))
        once = last.offset == NO_TIME
        return first, last.where(once, first)

    def places(self, rows: Array) -> tuple[Place, Place]:
        """Return each event's first and last place that is not retracted."""
        first, last = self.places_as_received(rows)
        covered = self.take("covered", rows)
        return first.where(covered == FIRST_COVERED, last), last.where(covered == LAST_COVERED, first)

    def received_at(self, rows: Array) -> Array:
        """Return the time of each event's first receipt that is not retracted."""
        return (
            self.places(rows)[0].received_at if "covered" in self.columns else self.take("received_at", rows)
        )

    def move(self, rows: Array, first: Place, last: Place) -> None:
        swapped = first.received_at > last.received_at
        first, last = first.where(swapped, last), last.where(swapped, first)
        again = (first.partition != last.partition) | (first.offset != last.offset)
        for name, earliest, latest in zip(PLACE, first, last, strict=True):
            self[name][rows] = earliest
            if again.any():
                self[f"last_{name}"][rows[again]] = latest[again]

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
        """Events that agree in every field are one event, with a first and a last place."""
        rows = np.concatenate([self.rows_of(matches), np.arange(held, len(self))])
        rows = rows[self.rivals(rows)]
        if not len(rows):
            return
        content = [
            name for name in (*self._schema, "id_as_sent") if name in self.columns and name not in PLACE
        ]
        copies = pl.DataFrame({"row": rows, **{name: self.take(name, rows) for name in content}})
        keepers = copies.select(pl.col("row").min().over(content)).to_series().to_numpy()
        is_repeat = keepers != rows
        if not is_repeat.any():
            return
        involved = is_repeat | np.isin(rows, keepers[is_repeat])
        self._merge_places(rows[involved], keepers[involved])
        kept = np.ones(len(self) - held, bool)
        kept[rows[is_repeat] - held] = False
        self.columns.compact(held, kept)

    def _merge_places(self, rows: Array, keepers: Array) -> None:
        first, last = self.places_as_received(rows)
        again = self.repeated(rows)
        firsts, lasts = (pl.DataFrame({"keeper": keepers, **place._asdict()}) for place in (first, last))
        places = (
            pl.concat([firsts, lasts.filter(again)])
            .sort("keeper", *PLACE)
            # A record that is read twice is no repeat, even if the clock dated it differently.
            .filter(pl.struct("keeper", "partition", "offset").is_first_distinct())
        )
        keeper, *columns = (column.to_numpy() for column in places.iter_columns())
        starts = run_starts(keeper)
        ends = np.append(starts[1:], len(keeper)) - 1
        self.move(
            keeper.take(starts), *(Place(*(each.take(at) for each in columns)) for at in (starts, ends))
        )
