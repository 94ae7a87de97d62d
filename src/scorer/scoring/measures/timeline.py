"""Rows in order of a time, then of `match_id` as text, in one lane for each group."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from scorer.scoring.arrays import CACHE_ROWS, Array, Columns, Lists, batches, order_by
from scorer.scoring.measures.groupings import NO_GROUP, Grouping
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

OFF = -NO_TIME  # The time of a row that is not on the timeline.


class Change(NamedTuple):
    """The groups whose rows moved or were rescored, each with the first position that may differ."""

    groups: Array
    starts: Array


class Lanes:
    """A timeline's rows under one grouping."""

    def __init__(self, settlement: Settlement, grouping: Grouping, times: Columns) -> None:
        self.settlement, self.grouping, self._times = settlement, grouping, times
        self._rows = Lists(np.int32)
        self._members = Columns({"group": (np.int32, NO_GROUP)})
        self._earliest = np.full(1, OFF)
        self.change = Change(np.empty(0, np.intp), np.empty(0, np.int64))  # By the last catching up.

    @property
    def lengths(self) -> Array:
        return self._rows.lengths

    def rows(self, groups: Array, starts: Array, stops: Array | None = None) -> Array:
        return self._rows.get(groups, starts, stops).astype(np.intp)

    def groups_of(self, index: Array) -> Array:
        return self._members.take("group", index)

    def times_at(self, groups: Array, positions: Array) -> Array:
        return self._times.take("time", self.rows(groups, positions, positions + 1))

    def last_rows(self, groups: Array) -> Rows:
        """For groups that are not empty."""
        return Rows(self.settlement, self.rows(groups, self.lengths[groups] - 1))

    def find(self, groups: Array, times: Array | int) -> Array:
        """Return the position of each group's first row at or after its time."""
        positions, filled = np.zeros(len(groups), np.int64), self.lengths[groups] > 0
        if filled.any():
            time_of = self._times["time"].data.__getitem__
            wanted = zip(
                groups[filled].tolist(), np.broadcast_to(times, groups.shape)[filled].tolist(), strict=True
            )
            positions[filled] = [
                bisect_left(self._rows.view(group).cast("i"), time, key=time_of) for group, time in wanted
            ]
        return positions

    def add_up(
        self, groups: Array, starts: Array, stops: Array, add: Callable[[Rows, Array, int], Array]
    ) -> Array:
        """Sum a span of each group's lane. `add` takes rows, the span of each, and the number of spans."""
        nothing = np.empty(0, np.intp)
        sums = add(Rows(self.settlement, nothing), nothing, len(groups))
        for rows, span in self._slices(groups, starts, stops):
            first, last = span[0], span[-1]
            sums[first : last + 1] += add(rows, span - first, last - first + 1)
        return sums

    def _slices(self, groups: Array, starts: Array, stops: Array) -> Iterator[tuple[Rows, Array]]:
        for batch in batches(stops - starts):
            index = self.rows(groups[batch], starts[batch], stops[batch])
            span = np.repeat(np.arange(batch.start, batch.stop), stops[batch] - starts[batch])
            for cut in range(0, len(index), CACHE_ROWS):
                yield Rows(self.settlement, index[cut : cut + CACHE_ROWS]), span[cut : cut + CACHE_ROWS]

    def make_room(self) -> None:
        self._rows.resize(len(self.grouping))
        self._members.resize(len(self.settlement.predictions))

    def locate(self, moved: Array, times: Array, groups: Array) -> Array:
        """Note where rows that still have their old times will change the lanes. Return the rows from there on."""
        self._earliest = np.full(len(self.grouping) + 1, OFF)  # NO_GROUP indexes the spare one at the end.
        np.minimum.at(self._earliest, self.groups_of(moved), self._times.take("time", moved))
        np.minimum.at(self._earliest, groups, times)
        self._earliest[NO_GROUP] = OFF
        changed = np.flatnonzero(self._earliest != OFF)
        self.change = Change(changed, self.find(changed, self._earliest[changed]))
        if len(changed):
            self._members["group"][moved] = groups
        return self._rows.get(*self.change)

    def rewrite(self, ordered: Array, times: Array) -> None:
        """Replace what follows each change, from rows in order that include all of it."""
        group = self.groups_of(ordered)
        positions = np.flatnonzero(times >= self._earliest.take(group))
        group = group.take(positions)
        counts = np.bincount(group, minlength=len(self.grouping)).take(self.change.groups)
        positions |= group.astype(np.int64) << 32
        positions.sort()
        positions &= 0xFFFF_FFFF
        self._rows.replace_tails(*self.change, counts, ordered.take(positions))


class Timeline:
    """A change reorders only what follows it, which for a new result is next to nothing."""

    def __init__(
        self, settlement: Settlement, time_of: Callable[[Rows], Array], *groupings: Grouping
    ) -> None:
        self._settlement, self._time_of = settlement, time_of
        self._generation = 0
        self._times = Columns({"time": (np.int64, OFF)})
        self.lanes = [Lanes(settlement, grouping, self._times) for grouping in groupings]

    def times_of(self, index: Array) -> Array:
        return self._times.take("time", index)

    def catch_up(self) -> None:
        """Follow the settlement, and leave in each of the lanes what changed."""
        settlement = self._settlement
        self._times.resize(len(settlement.predictions))
        for lanes in self.lanes:
            lanes.make_room()
        changed = settlement.rows_of(settlement.changed_since(self._generation))
        found = [self._moves(Rows(settlement, index)) for index in (np.empty(0, np.intp), *changed)]
        moved, times, *groups = map(np.concatenate, zip(*found, strict=True))
        del found
        self._generation = settlement.generation
        affected = np.zeros(self._times.size, bool)
        affected[moved] = True
        for lanes in self.lanes:
            lanes.make_room()
            affected[lanes.locate(moved, times, groups.pop(0))] = True
        if len(moved):
            self._times["time"][moved] = times
            del moved, times
            self._sort(np.flatnonzero(affected).astype(np.int32))

    def _sort(self, index: Array) -> None:
        index = index[self.times_of(index) != OFF]
        settlement, times = self._settlement, self.times_of(index)
        order = order_by(times, settlement.match_ids.ranks(settlement.predictions.take("match_id", index)))
        index, times = index.take(order), times.take(order)
        del order
        for lanes in self.lanes:
            lanes.rewrite(index, times)

    def _moves(self, rows: Rows) -> list[Array]:
        """Return the rows that moved or were rescored, their new times, and their new groups in each grouping."""
        times = self._time_of(rows)
        listed = times != OFF
        differs = listed & (rows.of_match("rescored") > self._generation)
        differs |= times != self.times_of(rows.index)
        groups = [np.where(listed, lanes.grouping.of(rows), NO_GROUP) for lanes in self.lanes]
        for lanes, new_groups in zip(self.lanes, groups, strict=True):
            differs |= new_groups != lanes.groups_of(rows.index)
        return [each[differs] for each in (rows.index.astype(np.int32), times, *groups)]
