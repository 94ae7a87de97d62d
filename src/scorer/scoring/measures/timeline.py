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

    def locate(self, moved: Array, times: Array, groups: Array) -> None:
        """Note where the lanes will change. The rows must still have their old times."""
        earliest = np.full(len(self.grouping) + 1, OFF)  # NO_GROUP indexes the spare one at the end.
        np.minimum.at(earliest, self.groups_of(moved), self._times.take("time", moved))
        np.minimum.at(earliest, groups, times)
        changed = np.flatnonzero(earliest[:-1] != OFF)
        self.change = Change(changed, self.find(changed, earliest[changed]))

    def reorder(self, moved: Array, groups: Array) -> None:
        """Sort again what follows each change, now that the rows have their new times."""
        changed, starts = self.change
        if not len(changed):
            return
        is_moved = np.zeros(self._members.size, bool)
        is_moved[moved] = True
        self._members["group"][moved] = groups
        joining = np.bincount(groups + 1, minlength=len(self.grouping) + 1)[changed + 1]
        for batch in batches(self.lengths[changed] - starts + joining):
            some = changed[batch]
            tails = self.rows(some, starts[batch])
            joiners = moved[(groups >= some[0]) & (groups <= some[-1])]
            tails = np.concatenate([tails[~is_moved.take(tails)], joiners])
            group = self.groups_of(tails)
            match_rank = self.settlement.match_ids.ranks(self.settlement.predictions.take("match_id", tails))
            tails = tails.take(order_by(group, self._times.take("time", tails), match_rank))
            counts = np.bincount(group, minlength=some[-1] + 1)[some]
            self._rows.replace_tails(some, starts[batch], counts, tails)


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
        for lanes, new_groups in zip(self.lanes, groups, strict=True):
            lanes.make_room()
            lanes.locate(moved, times, new_groups)
        if len(moved):
            self._times["time"][moved] = times
        for lanes, new_groups in zip(self.lanes, groups, strict=True):
            lanes.reorder(moved, new_groups)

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
