"""Running tallies along lanes of scored rows, from which every window follows.

Every window is the end of a lane, so its tally is the total minus the tally of what precedes it.
"""

from dataclasses import dataclass, replace

import numpy as np

from scorer.scoring.arrays import Array, Lists, batches
from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.stretches import Replay, checkpoint_before, replays, state_after
from scorer.scoring.measures.tally import WIDTH, tally
from scorer.scoring.measures.timeline import Lanes
from scorer.scoring.rules import Window
from scorer.scoring.settlement.store import NO_TIME

_WHOLE, _EMPTY = -1, -2
_GROUPS_AT_ONCE = 4096


@dataclass(frozen=True)
class Tallies:
    """One window's tallies, which never change. Indexing gives an array of shape (groups, WIDTH).

    Windows share the totals, so a group that lies wholly inside or outside one costs it nothing.
    """

    totals: Array
    groups: Array
    prefixes: Array
    prefix_of: Array  # For each of `groups`: its row of `prefixes`, or _WHOLE, or _EMPTY.

    @classmethod
    def of(cls, tallies: Array) -> Tallies:
        return cls(tallies, np.arange(len(tallies)), tallies[:0], np.full(len(tallies), _WHOLE))

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, chosen: Array | slice) -> Array:
        tallies, prefix = self.totals.take(self.groups[chosen], axis=0), self.prefix_of[chosen]
        tallies[prefix >= 0] -= self.prefixes[prefix[prefix >= 0]]
        tallies[prefix == _EMPTY] = 0
        return tallies

    def only(self, chosen: Array) -> Tallies:
        return replace(self, groups=self.groups[chosen], prefix_of=self.prefix_of[chosen])

    def pooled(self) -> Array:
        total = np.zeros(WIDTH)
        for start in range(0, len(self), _GROUPS_AT_ONCE):
            total += self[start : start + _GROUPS_AT_ONCE].sum(axis=0)
        return total


class RunningTotals:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._checkpoints = Lists((float, WIDTH))
        self._totals = np.zeros((0, WIDTH))
        # Each kept window's last tallies, and how many rows each group's prefix holds: -1 once those change.
        self._kept: dict[Window, tuple[Tallies, Array]] = {}

    def catch_up(self) -> None:
        """Call this each time the lanes have caught up."""
        (groups, starts), size = self._lanes.change, len(self._lanes.lengths)
        if not len(groups) and size == len(self._totals):
            return
        self._checkpoints.resize(size)
        # Other threads may still be reading the old totals.
        old, self._totals = self._totals, np.zeros((size, WIDTH))
        self._totals[: len(old)] = old
        for _, lengths in self._kept.values():
            known = groups < len(lengths)
            lengths[groups[known][starts[known] < lengths[groups[known]]]] = -1
        for replay in replays(self._lanes):
            self._replay(replay)

    def starts(self, window: Window) -> Array:
        """Return the position at which each group's window begins. Undated rows, the first, are only in `all`."""
        lanes = self._lanes
        groups = np.arange(len(lanes.lengths))
        if window == Window():
            return np.zeros_like(groups)
        earliest = NO_TIME + 1
        if window.days:
            first_day = lanes.settlement.newest_finished() // DAY_MS - window.days + 1
            earliest = max(earliest, first_day * DAY_MS)
        starts = lanes.find(groups, earliest)
        return np.maximum(starts, lanes.lengths - window.rows) if window.rows else starts

    def tallies(self, window: Window, keep: bool) -> Tallies:
        """With `keep`, what precedes the window is remembered for the next call."""
        starts, lengths = self.starts(window), self._lanes.lengths
        cut = np.flatnonzero((starts > 0) & (starts < lengths))
        prefixes, stale = np.empty((len(cut), WIDTH)), np.ones(len(cut), bool)
        if window in self._kept:
            last, last_starts = self._kept[window]
            known = cut[cut < len(last)]
            stale[: len(known)] = (last_starts[known] != starts[known]) | (last.prefix_of[known] < 0)
            prefixes[~stale] = last.prefixes[last.prefix_of[cut[~stale]]]
        prefixes[stale] = self._tallies_before(cut[stale], starts[cut[stale]])

        prefix_of = np.where(starts == 0, _WHOLE, _EMPTY)
        prefix_of[cut] = np.arange(len(cut))
        tallies = Tallies(self._totals, np.arange(len(starts)), prefixes, prefix_of)
        if keep:
            self._kept[window] = replace(tallies, totals=prefixes[:0]), starts
        return tallies

    def _tallies_before(self, groups: Array, positions: Array) -> Array:
        stretches, covered = checkpoint_before(positions)
        tallies = state_after(self._checkpoints, groups, stretches, np.zeros((len(groups), WIDTH)))
        rest = positions - covered
        for batch in batches(rest + 1, _GROUPS_AT_ONCE * 4):
            rows = Rows(
                self._lanes.settlement, self._lanes.rows(groups[batch], covered[batch], positions[batch])
            )
            count = batch.stop - batch.start
            tallies[batch] += tally(rows, np.repeat(np.arange(count), rest[batch]), count)
        return tallies

    def _replay(self, replay: Replay) -> None:
        tallies = np.empty((replay.counts.sum(), WIDTH))
        for batch, rows, stretch in replay.slices():
            tallies[batch] = tally(rows, stretch, batch.stop - batch.start)
        nothing = np.zeros((len(replay.groups), WIDTH))
        tallies[replay.firsts] += state_after(self._checkpoints, replay.groups, replay.kept, nothing)
        several = replay.counts > 1
        for first, last in zip(replay.firsts[several].tolist(), replay.lasts[several].tolist(), strict=True):
            tallies[first : last + 1].cumsum(axis=0, out=tallies[first : last + 1])
        replay.save(self._checkpoints, tallies[replay.is_whole])
        self._totals[replay.groups] = tallies[replay.lasts]
