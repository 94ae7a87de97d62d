"""A drift detector for each lane of scored rows, kept up with its changes."""

from collections.abc import Sequence

import numpy as np

from scorer.scoring.alarms import drift, misses
from scorer.scoring.alarms.detector import DETECTOR, play
from scorer.scoring.alarms.episodes import Episode
from scorer.scoring.arrays import Array, Columns, Lists, positions_within, run_starts
from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.stretches import Replay, replays, state_after
from scorer.scoring.measures.timeline import Lanes

MEASURED_ROWS = 1000  # An episode is measured on at most this many, its last.

# The detector before the day of the stretch's last stake, that day, and all that was staked on it so far.
_CHECKPOINT = np.dtype([("detector", DETECTOR), ("day", np.int64), ("log_payoff", float, drift.BETS)])
# A lane begins with a day on which every bet loses all, which leaves a new detector as it is.
_NO_DAY, _TOTAL_LOSS = np.iinfo(np.int64).min, -1e4


def staked(rows: Rows) -> Array:
    """Mark the rows that the detectors bet on."""
    marked: Array = rows.scored & rows.has_probabilities & rows.watched
    return marked


class RunningDrift:
    """Each group's newest day counts as it stands."""

    def __init__(self, lanes: Lanes) -> None:
        self.lanes = lanes
        self.firing: dict[int, Episode] = {}
        self.cleared: dict[int, list[Episode]] = {}
        self._checkpoints = Lists(_CHECKPOINT)
        self._groups = Columns({"evidence": (float, np.nan)})
        self._misses: dict[int, dict[Episode, misses.Miss]] = {}

    @property
    def evidence(self) -> Array:
        return self._groups["evidence"]

    def catch_up(self) -> None:
        """Call this each time the lanes have caught up."""
        self._checkpoints.resize(len(self.lanes.lengths))
        self._groups.resize(len(self.lanes.lengths))
        for replay in replays(self.lanes):
            self._replay(replay)

    def measure(self, episodes: Sequence[Episode]) -> dict[Episode, misses.Miss]:
        """Measure episodes on their rows from `onset` to `until`."""
        new = [each for each in episodes if each not in self._misses.get(each.group, ())]
        spans = np.array([(each.group, each.onset, each.until) for each in new], np.int64)
        groups, onset, until = spans.reshape(-1, 3).T
        stops = self.lanes.find(groups, (until + 1) * DAY_MS)
        starts = np.maximum(self.lanes.find(groups, onset * DAY_MS), stops - MEASURED_ROWS)
        for each, sums in zip(new, self.lanes.add_up(groups, starts, stops, _add_up_misses), strict=True):
            self._misses.setdefault(each.group, {})[each] = misses.measure(sums, each.bet)
        return {each: self._misses[each.group][each] for each in episodes}

    def _replay(self, replay: Replay) -> None:
        new = np.zeros(len(replay.groups), _CHECKPOINT)
        new["day"], new["log_payoff"] = _NO_DAY, _TOTAL_LOSS
        resumed = state_after(self._checkpoints, replay.groups, replay.kept, new)
        stretch, day, log_payoff = _stakes(replay, resumed)

        # A day may run over several stretches. Each of its stakes takes in those before it.
        owner = replay.lasts.searchsorted(stretch)
        day_starts = run_starts(owner, day)
        stakes_a_day = np.diff(day_starts, append=len(day))
        rank = positions_within(stakes_a_day)
        later = np.flatnonzero(rank)
        later = later.take(rank.take(later).argsort(kind="stable"))
        for stakes in np.split(later, run_starts(rank.take(later))[1:]):
            log_payoff[stakes] += log_payoff[stakes - 1]

        last_stakes = stretch.searchsorted(np.flatnonzero(replay.is_whole), side="right") - 1
        saved_days, saved_at = np.unique(
            day_starts.searchsorted(last_stakes, "right") - 1, return_inverse=True
        )
        counts = np.bincount(owner.take(day_starts))
        daily = log_payoff.take(day_starts + stakes_a_day - 1, axis=0)
        played = play(resumed["detector"], counts, day.take(day_starts), daily, saved_days)

        checkpoints = np.empty(len(last_stakes), _CHECKPOINT)
        checkpoints["detector"] = played.saved.take(saved_at)
        checkpoints["day"], checkpoints["log_payoff"] = day[last_stakes], log_payoff[last_stakes]
        replay.save(self._checkpoints, checkpoints)

        last_days = counts.cumsum() - 1
        tested = day.take(day_starts.take(last_days)) != _NO_DAY
        self.evidence[replay.groups] = np.where(tested, played.evidence.take(last_days), np.nan)
        groups = replay.groups.tolist()
        self._forget(groups, resumed["detector"]["ended"].tolist())
        for each, episode in played.firing.items():
            self.firing[groups[each]] = episode._replace(group=groups[each])
        for each, episode in played.cleared:
            self.cleared.setdefault(groups[each], []).append(episode._replace(group=groups[each]))

    def _forget(self, groups: list[int], episodes_kept: list[int]) -> None:
        for group, kept in zip(groups, episodes_kept, strict=True):
            self.firing.pop(group, None)
            self._misses.pop(group, None)
            if group in self.cleared:
                del self.cleared[group][kept:]


def _stakes(replay: Replay, resumed: Array) -> tuple[Array, Array, Array]:
    """Return the stretch, day and log payoffs of each run of rows that shares the first two.

    Each group's first is the day that was open at its checkpoint.
    """
    most = replay.rows + len(resumed)  # What is never written takes no memory.
    stretches, days, log_payoffs = (
        np.empty(most, np.intp),
        np.empty(most, np.int64),
        np.empty((most, drift.BETS)),
    )
    stakes = np.zeros(len(resumed), np.intp)
    done = 0
    for batch, rows, stretch in replay.slices():
        if not (chosen := staked(rows)).all():
            rows, stretch = Rows(rows.settlement, rows.index[chosen]), stretch[chosen]
        day = rows.of_match("time") // DAY_MS
        starts = run_starts(stretch, day)
        stretch = stretch.take(starts) + batch.start
        owner = replay.lasts.searchsorted(stretch)
        at = (
            np.arange(done, done + len(starts)) + owner + 1
        )  # After the first of its group, and of all before.
        stretches[at], days[at] = stretch, day.take(starts)
        log_payoffs[at] = drift.log_payoffs(drift.payoffs(rows.forecast, rows.outcome), starts)
        stakes += np.bincount(owner, minlength=len(resumed))
        done += len(starts)
    firsts = (stakes + 1).cumsum() - (stakes + 1)
    stretches[firsts], days[firsts], log_payoffs[firsts] = (
        replay.firsts,
        resumed["day"],
        resumed["log_payoff"],
    )
    end = done + len(resumed)
    return stretches[:end], days[:end], log_payoffs[:end]


def _add_up_misses(rows: Rows, span: Array, spans: int) -> Array:
    chosen = staked(rows)
    span, sums = span[chosen], np.zeros((spans, misses.WIDTH))
    starts = run_starts(span)
    terms = misses.terms(Rows(rows.settlement, rows.index[chosen]))
    sums[span.take(starts)] = np.add.reduceat(terms, starts, axis=1).T
    return sums
