"""The drift of every model, whole and in each of its competitions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from scorer.scoring.alarms import episodes
from scorer.scoring.alarms.activity import Activity
from scorer.scoring.alarms.episodes import Episode
from scorer.scoring.alarms.running_drift import RunningDrift
from scorer.scoring.arrays import Array
from scorer.scoring.measures.groupings import ByCompetition
from scorer.scoring.measures.timeline import Timeline

type _ByModel = dict[int, list[Episode]]


class DriftWatch:
    """It follows a timeline of the scored rows, with lanes by model and by competition."""

    def __init__(self, scored: Timeline, competitions: ByCompetition) -> None:
        self._whole, self._split = map(RunningDrift, scored.lanes)
        self._competitions = competitions

    def catch_up(self) -> None:
        self._whole.catch_up()
        self._split.catch_up()

    def verdict(self, models: Array, activity: Activity, in_full: bool) -> episodes.Verdict:
        """Only `in_full` are past episodes listed, and any but each model's strongest measured."""
        firing, left = self._firing(models, activity)
        past: _ByModel = {}
        if in_full:
            over = self._by_model(
                models, chain(*self._whole.cleared.values()), chain(left, *self._split.cleared.values())
            )
            past = {model: episodes.told_once(own, firing.get(model, ())) for model, own in over.items()}

        evidence = self._whole.evidence.take(models)
        for model, own in firing.items():
            own.sort(key=episodes.strongest_first)
            if own[0].competition is not None:
                evidence[model] = self._split.evidence[own[0].group]
        self._measure([*firing.values(), *past.values()], None if in_full else 1)
        return episodes.verdict(evidence, firing, past)

    def _firing(self, models: Array, activity: Activity) -> tuple[_ByModel, list[Episode]]:
        """Also return the episodes that never cleared because the model left their competition."""
        groups, lanes = np.fromiter(self._split.firing, np.intp), self._split.lanes
        last_times = lanes.times_at(groups, lanes.lengths[groups] - 1)
        has_left = activity.has_left(self._competitions.models(groups), last_times)
        staying, left = (
            [self._split.firing[each] for each in groups[mask].tolist()] for mask in (~has_left, has_left)
        )
        return self._by_model(models, self._whole.firing.values(), staying), left

    def _by_model(self, models: Array, whole: Iterable[Episode], split: Iterable[Episode]) -> _ByModel:
        """Key the episodes of these models by position among them."""
        position_of = {model: position for position, model in enumerate(models.tolist())}
        found: _ByModel = defaultdict(list)
        for model, episode in chain(((each.group, each) for each in whole), self._named(list(split))):
            if model in position_of:
                found[position_of[model]].append(episode)
        return dict(found)

    def _named(self, split: list[Episode]) -> Iterator[tuple[int, Episode]]:
        groups = np.array([each.group for each in split], np.intp)
        models, names = self._competitions.models(groups).tolist(), self._competitions.names(groups)
        for model, name, episode in zip(models, names, split, strict=True):
            yield model, episode._replace(competition=name)

    def _measure(self, lists: list[list[Episode]], first: int | None) -> None:
        """Fill in the misses of the first few episodes of each list."""
        wanted = [each for own in lists for each in own[:first]]
        misses = self._whole.measure([each for each in wanted if each.competition is None])
        misses |= self._split.measure([each for each in wanted if each.competition is not None])
        for own in lists:
            own[:first] = [each._replace(miss=misses[each]) for each in own[:first]]
