"""What a book adds to the pool of all models. Models that share a fixture share its luck, so sums are by fixture.

A book that holds every model has whole fixtures, and goes on to sum them by day, which is far smaller.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from scorer.scoring.alarms import drift, floor, misses
from scorer.scoring.alarms.running_drift import staked
from scorer.scoring.arrays import CACHE_ROWS, Array, Columns, batches, run_starts
from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.tally import FORECAST_KINDS
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

# The first three cover all models. The rest feed the alarms, and cover the watched rows of active ones.
FIXTURE = np.dtype(
    [
        *((name, float, len(FORECAST_KINDS)) for name in ("scored", "priced", "gap")),
        ("floor", float, (len(floor.TESTS), len(floor.SUMS))),
        ("staked", float),
        ("payoff", float, drift.BETS),
        ("misses", float, misses.WIDTH),
    ]
)
# A gap to the market is kept for each kind of forecast, and last for both.
_MOMENTS = ("fixtures", "rows", "gap", "gap_squared", "gap_by_rows", "rows_squared")
DAY = np.dtype(
    [
        *((name, float) for name in ("fixtures", "stated", "stated_squared", "staked")),
        ("market", float, (len(FORECAST_KINDS) + 1, len(_MOMENTS))),
        ("floor_fixtures", float, len(floor.TESTS)),
        ("log_payoff", float, drift.BETS),
        ("misses", float, misses.WIDTH),
    ]
)
_FIRST_UNDATED_BUCKET, _MATCHES_A_BUCKET = 2**40, 256


def sums_of(frame: pl.DataFrame, layout: np.dtype) -> Array:
    return np.ascontiguousarray(frame["sums"].to_numpy()).view(layout)[:, 0]


def _column(sums: Array) -> pl.Series:
    width = sums.itemsize // 8
    return pl.Series("sums", sums.view(float).reshape(-1, width), pl.Array(pl.Float64, width))


def _in_runs(frame: pl.DataFrame, *keys: str) -> tuple[pl.DataFrame, Array]:
    """Sort by the keys, and find where each run of equal ones starts. Sums are wide, so they move only if they must."""
    order = frame.select(pl.arg_sort_by(keys, maintain_order=True)).to_series()
    frame = frame if order.is_sorted() else frame[order]
    return frame, run_starts(*(frame[key].rle_id().to_numpy() for key in keys))


def _bucket_of(settlement: Settlement, matches: Array) -> Array:
    """A change makes its bucket's sums again. That is its day or, with no kickoff, a few hundred neighbours."""
    dated = settlement.matches.take("deadline", matches) != NO_TIME
    undated_bucket = _FIRST_UNDATED_BUCKET + matches // _MATCHES_A_BUCKET
    return np.where(dated, settlement.matches.take("time", matches) // DAY_MS, undated_bucket)


def _by_fixture(
    settlement: Settlement, index: Array, active: Array, with_drift: bool
) -> Iterator[pl.DataFrame]:
    """Sum current rows by match and competition. No match is cut between two frames, and there is at least one."""
    rows = Rows(settlement, index)
    key = rows.match * len(settlement.competitions) + rows.competition
    order = np.argsort(key, kind="stable")
    match = rows.match.take(order)
    for some in np.split(index.take(order), np.unique(match.searchsorted(match[::CACHE_ROWS]))[1:]):
        yield _add_up(Rows(settlement, some), active, with_drift)


def _add_up(rows: Rows, active: Array, with_drift: bool) -> pl.DataFrame:
    starts = run_starts(rows.match, rows.competition)
    group = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
    sums = np.zeros(len(starts), FIXTURE)
    gap = rows.log_loss - rows.market_log_loss
    priced = rows.scored & ~np.isnan(gap)
    kind = group * len(FORECAST_KINDS) + rows.has_probabilities
    for name, weights in (("scored", rows.scored), ("priced", priced), ("gap", np.where(priced, gap, 0))):
        sums[name] = np.bincount(kind, weights, sums[name].size).reshape(sums[name].shape)

    def among(chosen: Array) -> tuple[Rows, Array]:
        return (rows, group) if chosen.all() else (Rows(rows.settlement, rows.index[chosen]), group[chosen])

    heeded = active.take(rows.model) & rows.watched
    sums["floor"] = floor.add_up(*among(heeded), len(starts))
    if with_drift:
        bets, owner = among(heeded & staked(rows))
        sums["staked"], firsts = np.bincount(owner, minlength=len(starts)), run_starts(owner)
        for name, terms in (
            ("payoff", drift.payoffs(bets.forecast, bets.outcome)),
            ("misses", misses.terms(bets)),
        ):
            summed = terms if len(firsts) == len(bets) else np.add.reduceat(terms, firsts, axis=1)
            sums[name][owner.take(firsts)] = summed.T
    return pl.DataFrame(
        {
            "match": rows.match.take(starts),
            "competition": rows.competition.take(starts),
            "recency": np.maximum.reduceat(np.where(heeded, rows.recency, NO_TIME), starts),
            "day": rows.of_match("time").take(starts) // DAY_MS,
            "bucket": _bucket_of(rows.settlement, rows.match.take(starts)),
            "sums": _column(sums),
        }
    )


def shareable(settlement: Settlement, fixtures: pl.DataFrame) -> pl.DataFrame:
    """Replace what only this process understands: apply the draw rates, and name the matches."""
    sums = sums_of(fixtures, FIXTURE).copy()
    draw_rates = settlement.usual_draw_rates().take(fixtures["competition"].to_numpy())
    sums["floor"] = floor.with_draw_rates(sums["floor"], draw_rates)
    names = settlement.match_ids.decode(fixtures["match"].to_numpy())
    return fixtures.select("recency", "day", bucket="day", match=names, sums=_column(sums))


def merged(fixtures: pl.DataFrame) -> pl.DataFrame:
    """Leave one row for each match, in order of match."""
    fixtures, starts = _in_runs(fixtures, "match")
    if len(starts) == fixtures.height:
        return fixtures
    recency = np.maximum.reduceat(fixtures["recency"].to_numpy(), starts)
    sums = np.add.reduceat(fixtures["sums"].to_numpy(), starts).view(FIXTURE)[:, 0]
    return fixtures[starts].with_columns(_column(sums), recency=recency)


def by_day(fixtures: pl.DataFrame) -> pl.DataFrame:
    """Sum whole fixtures by day and bucket. A fixture's payoff is the mean of its models' payoffs."""
    fixtures, starts = _in_runs(fixtures, "day", "bucket")
    each = sums_of(fixtures, FIXTURE)
    stated = each["scored"][:, FORECAST_KINDS.index("probability")]
    rows, gap = (np.column_stack([each[name], each[name].sum(axis=1)]) for name in ("priced", "gap"))
    terms = {
        "fixtures": each["scored"].any(axis=1),
        "stated": stated,
        "stated_squared": np.square(stated),
        "staked": each["staked"],
        "market": np.stack([rows > 0, rows, gap, gap * gap, gap * rows, rows * rows], axis=-1),
        "floor_fixtures": each["floor"][:, :, floor.ROWS] > 0,
        "misses": each["misses"],
    }
    sums = np.zeros(len(starts), DAY)
    for name, values in terms.items():
        sums[name] = np.add.reduceat(values, starts, dtype=float)
    paid = np.ones((drift.BETS, len(each)))
    np.divide(each["payoff"].T, each["staked"], out=paid, where=each["staked"] > 0)
    sums["log_payoff"] = drift.log_payoffs(paid, starts)
    return fixtures.select("day", "bucket")[starts].with_columns(_column(sums))


def merged_days(days: pl.DataFrame, *also_by: str) -> pl.DataFrame:
    """Leave one row for each day, in order."""
    days, starts = _in_runs(days, "day", *also_by)
    sums = np.add.reduceat(days["sums"].to_numpy(), starts).view(DAY)[:, 0]
    return days[starts].with_columns(_column(sums))


def add_up(
    settlement: Settlement, index: Array, active: Array, alone: bool, with_drift: bool
) -> pl.DataFrame:
    """Sum all the current rows of some matches: by day for a book that is alone, and else by fixture."""
    frames = _by_fixture(settlement, index, active, with_drift)
    if not alone:
        return pl.concat(frames)
    return merged_days(pl.concat(by_day(merged(each)) for each in frames), "bucket")


class RunningSums:
    """The sums of all current rows, made again for each bucket in which anything changes."""

    def __init__(self, settlement: Settlement, alone: bool) -> None:
        self._settlement, self.alone = settlement, alone
        self._generation = 0
        self._active = np.zeros(0, bool)
        self._matches = Columns({"bucket": (np.int64, NO_TIME)})
        self._frame = add_up(settlement, np.empty(0, np.intp), self._active, alone, True)

    def catch_up(self, active: Array) -> pl.DataFrame:
        settlement = self._settlement
        is_changed = settlement.matches["changed"] > self._generation
        is_changed[self._matches_of_flipped(active)] = True
        changed = np.flatnonzero(is_changed)
        self._generation, self._active = settlement.generation, active
        if not len(changed):
            return self._frame
        self._matches.resize(settlement.matches.size)
        bucket, new_buckets = self._matches["bucket"], _bucket_of(settlement, changed)
        stale = np.union1d(bucket.take(changed), new_buckets)
        bucket[changed] = new_buckets

        matches = np.flatnonzero(np.isin(bucket, stale[stale != NO_TIME]))
        matches = matches.take(bucket.take(matches).argsort(kind="stable"))
        frames = [self._frame.filter(~np.isin(self._frame["bucket"].to_numpy(), stale))]
        for batch in batches(settlement.predictions.by_match.lengths[matches], 4 * CACHE_ROWS):
            index = settlement.predictions.rows_of(matches[batch])
            frames.append(
                add_up(settlement, index[Rows(settlement, index).current], active, self.alone, True)
            )
        self._frame = pl.concat(frames, rechunk=True)
        return self._frame

    def _matches_of_flipped(self, active: Array) -> Array:
        """Find the matches of the models that have retired or come back."""
        flipped = np.zeros(len(active), bool)
        flipped[: len(self._active)] = active[: len(self._active)] != self._active
        if not flipped.any():
            return np.empty(0, np.intp)
        predictions = self._settlement.predictions
        matches: Array = predictions["match_id"][flipped[predictions["model"]]]
        return matches
