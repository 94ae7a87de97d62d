"""What the analyses share: slices of rows, and rates that allow for shared fixtures."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from scorer.scoring.analyses.types import Rate
from scorer.scoring.arrays import CACHE_ROWS, Array, run_starts
from scorer.scoring.measures.intervals import wilson
from scorer.scoring.measures.rows import Rows


class Slice(Rows):
    """Some rows in order of match, with no match cut in two, so that sums over fixtures add up."""

    @cached_property
    def fixture(self) -> Array:
        """Number the matches from 0."""
        starts = run_starts(self.match)
        return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self)))

    @cached_property
    def _scores(self) -> dict[str, Array]:
        return {}

    def score(self, name: str) -> Array:
        """Several analyses ask for the same scores."""
        if name not in self._scores:
            self._scores[name] = super().score(name)
        return self._scores[name]

    @cached_property
    def priced(self) -> Array:
        priced: Array = ~np.isnan(self.market[0])
        return priced


def slices(rows: Rows) -> Iterator[Slice]:
    """Cut rows into slices that fit the processor's cache. One pass over them feeds every analysis."""
    if not len(rows):
        return
    keys = np.sort(rows.match << 32 | rows.index)
    match = keys >> 32
    for index in np.split(keys & 0xFFFFFFFF, np.unique(match.searchsorted(match[::CACHE_ROWS]))[1:]):
        yield Slice(rows.settlement, index)


def sums_by(group: Array, groups: int, values: Sequence[Array]) -> Array:
    """Sum each of `values` by group, as (values, groups). Long runs of one group are quicker added up first."""
    starts = run_starts(group)
    if 16 * len(starts) < len(group):
        group, values = group.take(starts), [np.add.reduceat(each, starts, dtype=float) for each in values]
    return np.stack([np.bincount(group, each, groups) for each in values])


class Rates:
    """Counts and sums by group, for rates whose rows may share fixtures.

    Three hundred models on one fixture see one outcome, not three hundred. So intervals use Kish's
    effective sample size: n squared, over the sum of each fixture's squared number of rows.
    """

    def __init__(self, groups: int, *names: str) -> None:
        self.n = np.zeros(groups, np.int64)
        self.sums = {name: np.zeros(groups) for name in names}
        self._squares = np.zeros(groups, np.int64)

    def add(self, rows: Slice, group: Array, counted: Array, **values: Array) -> None:
        groups, fixtures = len(self.n), rows.fixture[-1] + 1
        # One spare group takes the rows that don't count, which is quicker than leaving them out.
        group = group if counted.all() else np.where(counted, group, groups)
        if fixtures == len(rows):
            n = squares = np.bincount(group, minlength=groups)
        else:
            flat = np.bincount(rows.fixture * (groups + 1) + group, minlength=fixtures * (groups + 1))
            cells: Array = flat.reshape(fixtures, -1)
            n, squares = cells.sum(axis=0), np.einsum("fg,fg->g", cells, cells)
        self.n += n[:groups]
        self._squares += squares[:groups]
        for name, each in values.items():
            self.sums[name] += np.bincount(group, each, groups)[:groups]

    def effective(self, group: int) -> float:
        return int(self.n[group]) ** 2 / max(int(self._squares[group]), 1)

    def mean(self, name: str, group: int) -> float | None:
        return share(self.sums[name][group], int(self.n[group]))

    def rate(self, name: str, group: int) -> Rate:
        return rate(int(self.sums[name][group]), int(self.n[group]), self.effective(group))


def rounded(value: float | Array) -> float:
    """Rounding hides the order in which sums were added."""
    return round(float(value), 10) + 0.0


def number(value: float | Array) -> float | None:
    return None if math.isnan(value) else rounded(value)


def share(part: float, whole: float) -> float | None:
    return number(part / whole) if whole else None


def rate(count: int, n: int, effective: float | None = None) -> Rate:
    """Give a rate with its count and 95% Wilson interval."""
    interval = [rounded(end) for end in wilson(count / n, effective or n)] if n else None
    return {"count": count, "rate": share(count, n), "interval": interval}
