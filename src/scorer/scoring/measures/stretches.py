"""Lanes cut into stretches of CHECKPOINT_ROWS rows.

Whatever runs along a lane keeps its state after each whole stretch. A change rewinds to the checkpoint before
it and replays from there: nothing is patched, and the result is that of a recount, bit for bit.
"""

from collections.abc import Iterator

import numpy as np

from scorer.scoring.arrays import CACHE_ROWS, Array, Lists, batches, positions_within
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.timeline import Lanes

CHECKPOINT_ROWS = 128
_GROUP_WEIGHT = 64  # In rows: a group's state takes memory, however short its lane.


class Replay:
    """The stretches to run again in some groups. Each group's last is short, and may be empty."""

    def __init__(self, lanes: Lanes, groups: Array, kept: Array) -> None:
        self._lanes, self.groups, self.kept = lanes, groups, kept
        self._start = kept * CHECKPOINT_ROWS
        whole, rest = np.divmod(lanes.lengths[groups] - self._start, CHECKPOINT_ROWS)
        self.counts = whole + 1
        self.lasts = self.counts.cumsum() - 1
        self.firsts = self.lasts - whole
        self.is_whole = positions_within(self.counts) < np.repeat(whole, self.counts)
        self._sizes = np.where(self.is_whole, CHECKPOINT_ROWS, np.repeat(rest, self.counts))
        self.rows = int(self._sizes.sum())

    def slices(self) -> Iterator[tuple[slice, Rows, Array]]:
        """Yield some stretches, their rows, and each row's stretch among them."""
        index, done = self._lanes.rows(self.groups, self._start), 0
        for batch in batches(self._sizes, CACHE_ROWS):
            stretch = np.repeat(np.arange(batch.stop - batch.start), self._sizes[batch])
            yield batch, Rows(self._lanes.settlement, index[done : done + len(stretch)]), stretch
            done += len(stretch)

    def save(self, checkpoints: Lists, states: Array) -> None:
        """Take the state after each whole stretch."""
        checkpoints.replace_tails(self.groups, self.kept, self.counts - 1, states)


def replays(lanes: Lanes) -> Iterator[Replay]:
    """Yield in batches what the lanes' last change calls for."""
    groups, starts = lanes.change
    kept = starts // CHECKPOINT_ROWS
    for batch in batches(lanes.lengths[groups] - kept * CHECKPOINT_ROWS + _GROUP_WEIGHT):
        yield Replay(lanes, groups[batch], kept[batch])


def checkpoint_before(positions: Array) -> tuple[Array, Array]:
    """Count the whole stretches before each position, and their rows."""
    whole = positions // CHECKPOINT_ROWS
    return whole, whole * CHECKPOINT_ROWS


def state_after(checkpoints: Lists, groups: Array, stretches: Array, initial: Array) -> Array:
    """Fill in `initial` for the groups that have at least one stretch behind them."""
    some = stretches > 0
    initial[some] = checkpoints.get(groups[some], stretches[some] - 1, stretches[some])
    return initial
