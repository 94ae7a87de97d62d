"""Finding a store's rows by match."""

import numpy as np

from scorer.scoring.arrays import Array, Columns, positions_within, run_starts

_ROW_BITS = 32


class RowsByMatch:
    """Sorted runs of (match, row), each over twice as long as the next: 8 bytes a row, and few runs to search."""

    def __init__(self) -> None:
        self._runs: list[Array] = []
        self._counts = Columns({"rows": (np.int32, 0)})

    @property
    def lengths(self) -> Array:
        """Each match's number of rows."""
        return self._counts["rows"]

    def resize(self, matches: int) -> None:
        self._counts.resize(matches)

    def add(self, matches: Array, rows: Array) -> None:
        run = matches.astype(np.int64) << _ROW_BITS | rows
        run.sort()
        starts = run_starts(run >> _ROW_BITS)
        self.lengths[run.take(starts) >> _ROW_BITS] += np.diff(starts, append=len(run))
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort(kind="stable")  # It merges sorted stretches in one pass.
        self._runs.append(run)

    def get(self, matches: Array, skipped: Array | None = None) -> Array:
        """Return each match's rows in turn, oldest first, but for the first `skipped` of each."""
        counts = self.lengths.take(matches)
        rows, next_free = np.empty(counts.sum(), np.intp), counts.cumsum() - counts
        lowest = matches.astype(np.int64) << _ROW_BITS
        for run in self._runs:
            starts = run.searchsorted(lowest)
            found = run.searchsorted(lowest + (1 << _ROW_BITS)) - starts
            within = positions_within(found)
            entries = run.take(starts.repeat(found) + within)
            rows[next_free.repeat(found) + within] = entries & (1 << _ROW_BITS) - 1
            next_free += found
        return rows if skipped is None else rows[positions_within(counts) >= skipped.repeat(counts)]
