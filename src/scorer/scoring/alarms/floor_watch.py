"""The draw floor of every model, whole and in each of its competitions."""

from collections import defaultdict
from functools import partial

import numpy as np

from scorer.scoring.alarms import floor
from scorer.scoring.alarms.activity import Activity
from scorer.scoring.arrays import Array
from scorer.scoring.measures.groupings import NO_GROUP, ByCompetition
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.timeline import Lanes, Timeline
from scorer.scoring.rules import Rules

_NOT_AMONG_THEM = np.iinfo(np.int64).min


class FloorWatch:
    """It follows a timeline of the watched predictions by recency, with lanes first by model and by competition."""

    def __init__(self, latest: Timeline, competitions: ByCompetition, rules: Rules) -> None:
        self._latest = latest
        self._whole, self._split = latest.lanes[:2]
        self._competitions, self._rules = competitions, rules
        # The sums of the latest and the very latest rows, for competitions with enough rows to judge.
        self._sums: dict[int, Array] = {}

    def catch_up(self) -> None:
        changed = self._split.change.groups
        judged = self._split.lengths[changed] >= floor.MIN_ROWS
        for group in changed[~judged].tolist():
            self._sums.pop(group, None)
        sums = np.stack(_latest_sums(self._split, changed[judged], None), axis=1)
        self._sums |= zip(changed[judged].tolist(), map(np.copy, sums), strict=True)

    def latest(self, models: Array, activity: Activity) -> floor.Verdict:
        """Judge the latest predictions of these models, which must be in order."""
        draw_rates, rules = self._whole.settlement.usual_draw_rates(), self._rules
        whole = (floor.judge(sums, rules) for sums in _latest_sums(self._whole, models, draw_rates))

        groups = np.fromiter(self._sums, np.intp)
        groups = groups[np.isin(self._competitions.models(groups), models)]
        last = self._split.last_rows(groups)
        kept = np.array([self._sums[group] for group in groups.tolist()])
        kept = kept.reshape(len(groups), 2, len(floor.TESTS), len(floor.SUMS))
        split = floor.judge_latest(
            *(
                floor.judge(floor.with_draw_rates(sums, draw_rates.take(last.competition)), rules)
                for sums in kept.swapaxes(0, 1)
            )
        )
        split.state[activity.has_left(last.model, last.made_at)] = floor.TOO_FEW
        return floor.verdict(floor.judge_latest(*whole), self._failing(models, groups, split))

    def of_window(self, timeline: Timeline, models: Array, starts: Array) -> tuple[floor.Verdict, Array]:
        """Judge each model's rows on a timeline from its start on. Also return its sums."""
        whole, split = timeline.lanes[:2]
        add = partial(_add_up_watched, draw_rates=whole.settlement.usual_draw_rates())
        sums = whole.add_up(models, starts, whole.lengths[models], add)

        # The end of a model's lane is also the end of each of its competitions' lanes.
        members = split.groups_of(whole.rows(models, starts))
        counts = np.bincount(members[members != NO_GROUP])
        groups = np.flatnonzero(counts >= floor.MIN_ROWS)
        ends = split.lengths[groups]
        samples = floor.judge(split.add_up(groups, ends - counts[groups], ends, add), self._rules)
        return floor.verdict(floor.judge(sums, self._rules), self._failing(models, groups, samples)), sums

    def rows_of_latest_fixtures(self, active: Array) -> Array:
        """Return the current rows of the pool's latest fixtures, and perhaps of a few more.

        Each of those fixtures is also among the latest of the model that predicted it last.
        """
        settlement, models = self._whole.settlement, np.flatnonzero(active)
        index = self._whole.rows(models, np.maximum(self._whole.lengths[models] - floor.LATEST, 0))
        recency = np.full(settlement.matches.size, _NOT_AMONG_THEM)
        np.maximum.at(recency, Rows(settlement, index).match, self._latest.times_of(index))
        matches = np.flatnonzero(recency != _NOT_AMONG_THEM)
        if len(matches) > floor.LATEST:
            matches = matches[recency[matches] >= np.sort(recency[matches])[-floor.LATEST]]
        index = settlement.predictions.rows_of(matches)
        current: Array = index[Rows(settlement, index).current]
        return current

    def _failing(
        self, models: Array, groups: Array, samples: floor.Samples
    ) -> dict[int, dict[str, floor.Sample]]:
        fails = samples.state >= floor.BELOW
        positions = models.searchsorted(self._competitions.models(groups[fails])).tolist()
        figures = zip(*(values[fails].tolist() for values in samples), strict=True)
        failing: dict[int, dict[str, floor.Sample]] = defaultdict(dict)
        for position, name, each in zip(
            positions, self._competitions.names(groups[fails]), figures, strict=True
        ):
            failing[position][name] = floor.Sample(*each)
        return failing


def _latest_sums(lanes: Lanes, groups: Array, draw_rates: Array | None) -> tuple[Array, Array]:
    ends, add = lanes.lengths[groups], partial(floor.add_up, draw_rates=draw_rates)
    long_start, short_start = (np.maximum(ends - count, 0) for count in (floor.LATEST, floor.VERY_LATEST))
    very_latest = lanes.add_up(groups, short_start, ends, add)
    return lanes.add_up(groups, long_start, short_start, add) + very_latest, very_latest


def _add_up_watched(rows: Rows, group: Array, groups: int, draw_rates: Array) -> Array:
    watched = rows.watched
    return floor.add_up(Rows(rows.settlement, rows.index[watched]), group[watched], groups, draw_rates)
