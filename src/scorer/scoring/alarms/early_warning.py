"""The early warning: a change in a model's gap to the market, seen before any match is played.

A result is one noisy draw, but a model's gap to the market is steady, so a bad release shows in tens of fixtures.
A version carries on from the one before it, which may be on another replica. So the warning is judged on the
merged blocks of all replicas, and not by a book. Every length here is in blocks.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from scorer.scoring.alarms.activity import families
from scorer.scoring.alarms.gaps import BLOCK_ROWS, DAY, GAPS, MEANS, SQUARES, SWAPPED_DISTANCE, WIDTH
from scorer.scoring.arrays import Array

# For each directed gap, its cause when it falls and when it rises.
_DIRECTED = (
    ("draw_too_low", "draw_too_high"),
    ("away_too_high", "home_too_high"),
    ("underconfident", "overconfident"),
)
CAUSES = (*(cause for pair in _DIRECTED for cause in pair), "sides_swapped", "far_from_market")
_DISTANCE = GAPS.index("distance")


class _Test(NamedTuple):
    latest: int
    gaps: int  # How many of GAPS it tests. Over a long stretch, the last two wander at the start of a season.
    least_change: float


_TESTS = (_Test(3, 4, 0.05), _Test(10, 4, 0.03), _Test(30, 2, 0.03))
_BASELINE, _LEAST_BASELINE, _LAG = 100, 20, 10
_LOOKED_BACK = _BASELINE + max(test.latest for test in _TESTS)
_STANDARD_ERRORS = 6
_GROSS_CHANGE = 0.13  # Such a change swells the latest variance, and would hide behind it.
_BACK_WITHIN = 0.015
_SWAPPED_BACK = 0.75  # The sides are swapped if swapping them back leaves under this share of the distance.
_DIAGNOSED = 30
_AT_ONCE = 2000


class Warned(NamedTuple):
    cause: str
    size: float  # In percentage points.
    since: float  # The day on which the first prediction under suspicion was made, or NaN.
    raised_after: int  # How many of the model's blocks it took.
    baseline: str | None = None  # The earlier version whose rows are in the baseline.


class Followed(NamedTuple):
    judged: bool
    warned: Warned | None
    trusted: Array  # The blocks that are under no suspicion.
    raised: list[int]  # How many blocks had come at each warning.


class _Alarm(NamedTuple):
    end: int  # It was raised on the blocks before this one.
    latest: int
    gap: int
    sign: float


def judge(
    shares: Sequence[Mapping[str, pl.DataFrame]], active_only: bool = False
) -> dict[str, Warned | None]:
    """Return the verdict of each model that can be judged: None if all is well."""
    watched = pl.concat(share["watched"] for share in shares)
    every = pl.concat(share["gaps"] for share in shares)["block"].to_numpy()
    watched = watched.with_columns(end=pl.col("blocks").cum_sum(), family=families(watched["model"]))
    if active_only:
        watched = watched.filter(pl.col("active").any().over("family"))
    watched = watched.filter(pl.col("blocks").sum().over("family") >= _LEAST_BASELINE + _LAG)

    verdicts: dict[str, Warned | None] = {}
    nothing = np.empty((0, WIDTH), np.float32)
    family, previous, trusted = None, None, nothing
    for each in watched.sort("family", "first", "model").iter_rows(named=True):
        if each["family"] != family or each["was_reset"]:
            family, previous, trusted = each["family"], None, nothing
        judged, warned, trusted, _ = follow(every[each["end"] - each["blocks"] : each["end"]], trusted)
        if warned and warned.raised_after < _BASELINE + _LAG:
            warned = warned._replace(baseline=previous)
        if judged and (each["active"] or not active_only):
            verdicts[each["model"]] = warned
        previous = each["model"]
    return verdicts


def follow(blocks: Array, trusted: Array) -> Followed:
    """Run through one model's blocks, after those that it inherits.

    Blocks under a warning never join the baseline, so the warning lasts until the gap is back where it was.
    """
    judged = len(trusted) + len(blocks) >= _LEAST_BASELINE + _LAG
    done, raised = 0, list[int]()
    while done < len(blocks):
        behind, ahead = trusted[-_LOOKED_BACK:], blocks[done : done + _AT_ONCE]
        alarm = _first_alarm(np.concatenate([behind, ahead]), len(behind) + 1)
        seen = ahead[: alarm.end - len(behind)] if alarm else ahead
        trusted, done = np.concatenate([trusted, seen]), done + len(seen)
        if alarm is None:
            continue
        raised.append(done)
        lag = max(alarm.latest, _LAG)
        trusted, suspects = trusted[:-lag], np.concatenate([trusted[-lag:], blocks[done:]])
        baseline = trusted[-_BASELINE:, MEANS].mean(axis=0, dtype=float)
        lasted = _blocks_until_back(suspects[:, alarm.gap] - baseline[alarm.gap], alarm, lag)
        if lasted is None:
            return Followed(True, _warned(blocks, done, alarm, baseline), trusted, raised)
        done += lasted
    return Followed(judged, None, trusted, raised)


def _first_alarm(series: Array, first_end: int) -> _Alarm | None:
    totals = np.zeros((len(series) + 1, SQUARES.stop))
    series[:, : SQUARES.stop].cumsum(axis=0, dtype=float, out=totals[1:])
    alarms = []
    for latest, gaps, least in _TESTS:
        lag = max(latest, _LAG)
        ends = np.arange(max(first_end, lag + _LEAST_BASELINE), len(totals))
        earlier = np.minimum(ends - lag, _BASELINE)[:, None]
        now = (totals[ends] - totals[ends - latest]) / latest
        before = (totals[ends - lag] - totals[ends - lag - earlier[:, 0]]) / earlier
        change = now[:, MEANS] - before[:, MEANS]
        large = np.abs(change[:, :gaps]) > least
        if not large.any():
            continue
        spread_now, spread_before = (each[:, SQUARES] - np.square(each[:, MEANS]) for each in (now, before))
        variance = np.where(
            np.abs(change) > _GROSS_CHANGE, spread_before, np.maximum(spread_now, spread_before)
        )
        certain = np.square(change) > _STANDARD_ERRORS**2 * variance * (1 / latest + 1 / earlier) / BLOCK_ROWS
        # A model that moves toward the market has improved.
        worse = np.abs(now[:, MEANS]) > np.maximum(np.abs(before[:, MEANS]), least)
        for look, gap in np.argwhere(large & (certain & worse)[:, :gaps])[:1].tolist():
            alarms.append(_Alarm(int(ends[look]), latest, gap, float(np.sign(change[look, gap]))))
    return min(alarms, default=None)


def _blocks_until_back(change: Array, alarm: _Alarm, lag: int) -> int | None:
    """`change` begins `lag` blocks before the alarm. It must be back over those, and over the alarm's own window."""
    totals = np.concatenate([[0], (alarm.sign * change).cumsum(dtype=float)])
    ends = np.arange(lag + 1, len(totals))
    short, long = ((totals[ends] - totals[ends - latest]) / latest for latest in (alarm.latest, lag))
    back = np.flatnonzero(np.maximum(short, long) < _BACK_WITHIN)
    return int(back[0]) + 1 if len(back) else None


def _warned(blocks: Array, raised_after: int, alarm: _Alarm, baseline: Array) -> Warned:
    first_suspect = max(raised_after - alarm.latest, 0)
    # The window that raised the alarm may reach back before the fault, so only its later half tells the cause.
    faulty = blocks[max(raised_after - alarm.latest // 2, 0) :]
    cause, size = _diagnose(faulty[-_DIAGNOSED:], baseline)
    return Warned(cause, size, float(blocks[first_suspect, DAY]), raised_after)


def _diagnose(latest: Array, baseline: Array) -> tuple[str, float]:
    """Name the largest change. Any change adds to the distance, so that is named only when none explains it."""
    now = latest.mean(axis=0, dtype=float)
    change = now[MEANS] - baseline
    gap = int(np.abs(change[:_DISTANCE]).argmax())
    if change[_DISTANCE] > 0 and now[SWAPPED_DISTANCE] < _SWAPPED_BACK * now[_DISTANCE]:
        return "sides_swapped", 100 * float(change[_DISTANCE])
    if abs(change[gap]) < change[_DISTANCE] / 2:
        return "far_from_market", 100 * float(change[_DISTANCE])
    return _DIRECTED[gap][int(change[gap] > 0)], 100 * abs(float(change[gap]))
