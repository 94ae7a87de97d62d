"""Sums per fixture across models. Pooled figures need them, because models that share a fixture share its luck."""

from typing import NamedTuple

import numpy as np
import polars as pl

from scorer.scoring.alarms import drift, floor
from scorer.scoring.arrays import CACHE_ROWS, Array, distinct, ratio, run_starts
from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.tally import KINDS
from scorer.scoring.rules import Rules
from scorer.scoring.settlement.settle import Settlement

_SUMS = np.dtype(
    [
        ("floor", float, (len(floor.TESTS), len(floor.SUMS))),
        *((name, float, len(KINDS)) for name in ("scored", "market_n", "gap")),
        ("payoff", float, drift.BETS),
    ]
)
_WIDTH = _SUMS.itemsize // 8


def add_up(settlement: Settlement, index: Array, active: Array) -> pl.DataFrame:
    """Sum current rows by match and competition, and by whether their model is active."""
    rows = Rows(settlement, index)
    key = (rows.match * len(settlement.competitions) + rows.competition) * 2 + active.take(rows.model)
    order = np.argsort(key, kind="stable")
    cuts = range(CACHE_ROWS, len(index), CACHE_ROWS)
    slices = zip(np.split(index.take(order), cuts), np.split(key.take(order), cuts), strict=True)
    return pl.concat(_add_up_runs(Rows(settlement, some), keys) for some, keys in slices)


def _add_up_runs(rows: Rows, key: Array) -> pl.DataFrame:
    starts = run_starts(key)
    group = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
    flat = np.zeros((len(starts), _WIDTH))
    sums = flat.view(_SUMS)[:, 0]
    # Every result moves the base rates, so `shareable` applies them last.
    sums["floor"] = floor.add_up(rows, group, len(starts), np.ones(len(rows.settlement.competitions)))
    gap = rows.log_loss - rows.market_log_loss
    priced = rows.scored & ~np.isnan(gap)
    for name, weights in (("scored", rows.scored), ("market_n", priced), ("gap", np.where(priced, gap, 0))):
        sums[name] = np.bincount(group * 2 + rows.has_probabilities, weights, len(starts) * 2).reshape(-1, 2)
    staked = np.flatnonzero(rows.scored & rows.has_probabilities)
    firsts = run_starts(group.take(staked))
    paid = drift.payoffs(rows.forecast.take(staked, axis=1), rows.outcome.take(staked))
    sums["payoff"][group.take(staked.take(firsts))] = np.add.reduceat(paid, firsts, axis=1).T
    return pl.DataFrame(
        {
            "match": rows.match.take(starts),
            "competition": rows.competition.take(starts),
            "active": key.take(starts) % 2 == 1,
            "made_at": np.maximum.reduceat(rows.made_at, starts),
            "day": rows.of_match("time").take(starts) // DAY_MS,
            "sums": pl.Series(flat, dtype=pl.Array(pl.Float64, _WIDTH)),
        }
    )


def shareable(settlement: Settlement, frame: pl.DataFrame) -> pl.DataFrame:
    """Replace what only this process understands: apply the base rates, and name the matches."""
    flat = frame["sums"].to_numpy().copy()
    base_rate = settlement.base_rates().take(frame["competition"].to_numpy())
    flat.view(_SUMS)[:, 0]["floor"][:, :, floor.SUMS.index("base_rate")] *= base_rate[:, None]
    match_id = settlement.match_ids.decode(frame["match"].to_numpy())
    return frame.select("made_at", "day", match_id=match_id, sums=pl.Series(flat, dtype=frame["sums"].dtype))


class FixtureSums:
    """The sums of all current rows, recomputed for the matches that change."""

    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        self._generation = 0
        self._active = np.zeros(0, bool)
        self._frame = add_up(settlement, np.empty(0, np.intp), self._active)

    def catch_up(self, active: Array) -> pl.DataFrame:
        settlement = self._settlement
        stale = settlement.matches["changed"] > self._generation
        flipped = np.zeros(len(active), bool)
        flipped[: len(self._active)] = active[: len(self._active)] != self._active
        if flipped.any():
            theirs = flipped[settlement.predictions["model"]]
            stale[distinct(settlement.predictions["match_id"][theirs], len(stale))] = True
        self._generation, self._active = settlement.generation, active
        if stale.any():
            current = settlement.rows["current"]
            fresh = (
                add_up(settlement, rows[current.take(rows)], active)
                for rows in settlement.rows_of(np.flatnonzero(stale))
            )
            kept = self._frame.filter(~stale.take(self._frame["match"].to_numpy()))
            self._frame = pl.concat([kept, *fresh], rechunk=True)
        return self._frame


class Fixtures(NamedTuple):
    """One entry per fixture, in order of `match_id`."""

    made_at: Array
    day: Array
    sums: Array

    @classmethod
    def merge(cls, shares: list[pl.DataFrame]) -> Fixtures:
        frame = pl.concat(shares).sort("match_id", maintain_order=True)
        starts = run_starts(frame["match_id"].rle_id().to_numpy())
        made_at, day, flat = (frame[name].to_numpy() for name in cls._fields)
        if len(starts) < len(flat):
            made_at, day = np.maximum.reduceat(made_at, starts), np.maximum.reduceat(day, starts)
            flat = np.add.reduceat(flat, starts)
        return cls(made_at, day, np.ascontiguousarray(flat).view(_SUMS)[:, 0])

    def judge_floor(self, rules: Rules, latest: int | None = None) -> floor.Verdict:
        sums = self.sums["floor"]
        if latest:
            sums = sums[np.argsort(self.made_at, kind="stable")[-latest:]]
        return floor.judge(
            sums.sum(axis=0)[None], rules, sample=np.count_nonzero(sums[:, :, 0], axis=0)[None]
        )

    def judge_drift(self) -> drift.Verdict:
        """A fixture's payoff is the mean of its models' payoffs."""
        staked = np.flatnonzero(self.sums["scored"][:, 1])
        if not len(staked):
            return drift.Verdict.untested(1)
        staked = staked.take(np.argsort(self.day.take(staked), kind="stable"))
        log_payoff = np.log(ratio(self.sums["payoff"][staked], self.sums["scored"][staked, 1:]))
        path = drift.run_days(np.add.reduceat(log_payoff, run_starts(self.day.take(staked))))
        return drift.Verdict(*(values[-1:] for values in path))
