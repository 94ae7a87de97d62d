"""The pool of all models, from the shares of one book or of several: its alarms, and its counts by fixture."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from scorer.scoring.alarms import episodes, floor, misses
from scorer.scoring.alarms.detector import play_one
from scorer.scoring.alarms.fixture_sums import DAY, FIXTURE, by_day, merged, merged_days, sums_of
from scorer.scoring.arrays import Array
from scorer.scoring.rules import Rules

# A book that is alone shares `days`, and as `fixtures` only the latest. Any other shares all its `fixtures`.
type Share = Mapping[str, pl.DataFrame]


class Pool:
    def __init__(self, shares: Sequence[Share]) -> None:
        self._fixtures = merged(pl.concat(share["fixtures"] for share in shares))
        days = merged_days(shares[0]["days"]) if "days" in shares[0] else by_day(self._fixtures)
        self._day, self._days = days["day"].to_numpy(), sums_of(days, DAY)

    def total(self, name: str) -> Array:
        """Sum a field of DAY."""
        total: Array = self._days[name].sum(axis=0)
        return total

    def judge_floor(self, sums: Array, rules: Rules) -> floor.Verdict:
        """Judge the summed rows of all the pool's fixtures."""
        return floor.verdict(floor.judge(sums[None], rules, self.total("floor_fixtures")[None]), {})

    def judge_latest_floor(self, rules: Rules) -> floor.Verdict:
        sums = sums_of(self._fixtures, FIXTURE)["floor"]
        heeded = np.flatnonzero(sums[:, floor.EMITTED, floor.ROWS])
        order = heeded.take(self._fixtures["recency"].to_numpy().take(heeded).argsort(kind="stable"))
        samples = []
        for count in (floor.LATEST, floor.VERY_LATEST):
            latest = sums[order[-count:]]
            fixtures = np.count_nonzero(latest[:, :, floor.ROWS], axis=0)
            samples.append(floor.judge(latest.sum(axis=0)[None], rules, fixtures[None]))
        return floor.verdict(floor.judge_latest(*samples), {})

    def judge_drift(self) -> episodes.Verdict:
        staked = self._days["staked"] > 0
        day, days = self._day[staked], self._days[staked]
        if not len(day):
            return episodes.verdict(np.full(1, np.nan), {}, {})

        def measured(episode: episodes.Episode) -> episodes.Episode:
            sums = days["misses"][(day >= episode.onset) & (day <= episode.until)].sum(axis=0)
            return episode._replace(miss=misses.measure(sums, episode.bet))

        played = play_one(day, np.ascontiguousarray(days["log_payoff"]))
        firing = {0: [measured(played.firing[0])]} if played.firing else {}
        past = [measured(episode) for _, episode in played.cleared[-episodes.MOST_LISTED :]]
        return episodes.verdict(played.evidence[-1:], firing, {0: past})
