"""Gauges that tell a dead feed from a quiet one.

No gauge asks how long a feed has been quiet, as a summer break would then look like an outage. Each asks
whether one feed shows what the other has promised. Windows end at the newest data, not at the clock, so
a fault does not age out while nothing arrives.

A replica holds every result but only its own models, so the alert rules combine the replicas' readings.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from scorer.scoring.alarms.activity import families
from scorer.scoring.arrays import Array, Names, distinct, ratio
from scorer.scoring.events.fields import DAY_MS, PENDING, POSTPONED, RETRACTED, SCORED
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

RECENT_MS = 45 * DAY_MS  # Longer than a model stays active, so that a silent one's habits are still in view.
WEEK_MS = 7 * DAY_MS
GRACE_MS = DAY_MS  # From kickoff to result. It allows for a feed that runs nightly.
ROUND = 10  # Matches. Fewer show neither a habit nor a silence.
MAX_MODEL_SERIES = 1000
_NEVER = -NO_TIME

_HELP = {
    "overdue_fixtures": "Fixtures after the newest finished match that should have a result by now.",
    "due_fixtures": "Predicted fixtures that should have a result, in the latest week that had any.",
    "due_predictions": "Predictions for the due fixtures.",
    "due_predictions_joined": "Due predictions whose match is finished or void.",
    "model_silent": "1 if the model's family has skipped ten matches that it would usually have predicted.",
    "last_forecast_timestamp_seconds": "When a prediction was last made or its match played; 0 if never.",
    "silence_start_timestamp_seconds": "The first match missed by the last model to fall silent; 0 if none.",
}


@dataclass(frozen=True)
class Reading:
    name: str
    value: float
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def help(self) -> str:
        return _HELP[self.name]


class FeedHealth:
    """Looks at recent predictions only, and only when the settlement has changed."""

    def __init__(self) -> None:
        self._seen: tuple[Settlement, int] | None = None

    def read(self, settlement: Settlement, active: Array, now_ms: int) -> list[Reading]:
        if self._seen != (settlement, settlement.generation):
            self._seen = settlement, settlement.generation
            recent, last_settled = _recent_matches(settlement)
            self._fixtures = _Fixtures(settlement, recent, last_settled)
            self._silence = list(_silence(settlement, recent, active))
        return [*self._fixtures.readings(now_ms), *self._silence]


def _sent_at(rows: Rows) -> Array:
    """Never a kickoff: one prediction for a distant match must not vouch for its model until then."""
    stated = rows.sent("predicted_at")
    return np.where(stated == NO_TIME, rows.sent("received_at"), stated)


def _standing(settlement: Settlement, matches: Array) -> Iterator[Rows]:
    """Yield the predictions for these matches that are not retracted."""
    for index in settlement.rows_of(matches):
        yield Rows(settlement, index[Rows(settlement, index).state != RETRACTED])


def _recent_matches(settlement: Settlement) -> tuple[Array, int]:
    """Return the predicted matches from 45 days before the last that finished, and that one's time."""
    matches, by_match = settlement.matches, settlement.predictions.by_match
    predicted = np.flatnonzero(by_match.lengths)
    if settlement.counts[RETRACTED]:
        standing = settlement.predictions["match_id"][settlement.rows["state"] != RETRACTED]
        predicted = distinct(standing, matches.size)
    finished = matches["state"].take(predicted) == SCORED
    times = matches["time"].take(predicted)
    last_settled = int(times[finished].max(initial=NO_TIME))
    # One prediction dates a match with no result, so those that never joined are not all read each time.
    waiting = predicted[~finished]
    last = Rows(settlement, by_match.get(waiting, by_match.lengths[waiting] - 1).astype(np.intp))
    times[~finished] = np.maximum.reduce([times[~finished], last.sent("kickoff"), _sent_at(last)])
    return predicted[times >= last_settled - RECENT_MS], last_settled


class _Fixtures:
    """For each match: when it starts at the earliest and at the latest, and whether it has ended."""

    def __init__(self, settlement: Settlement, recent: Array, last_settled: int) -> None:
        matches = settlement.matches
        self.ended, self.newest = matches["state"] != PENDING, settlement.newest_finished()
        self.predictions = np.zeros(matches.size, np.int64)

        self.earliest, self.latest, made = np.full((3, matches.size), NO_TIME)
        longest_wait = 0
        for rows in _standing(settlement, recent):
            self.predictions += np.bincount(rows.match, minlength=matches.size)
            kickoff, sent = rows.sent("kickoff"), _sent_at(rows)
            awaited = (kickoff != NO_TIME) & (rows.state == PENDING)
            np.maximum.at(self.earliest, rows.match, kickoff)
            np.maximum.at(self.latest, rows.match[awaited], settlement.deadlines(rows.index[awaited]))
            np.maximum.at(made, rows.match, sent)
            waits = (rows.of_match("time") - sent)[rows.scored & (kickoff == NO_TIME)]
            longest_wait = waits.max(initial=longest_wait)
        from_result = (matches["deadline"] != NO_TIME) | self.ended
        self.earliest[from_result] = matches["time"][from_result]
        self.latest[from_result] = np.maximum(matches["time"], matches["deadline"])[from_result]

        # With no kickoff, a match is expected within twice the longest wait seen, and a week at least.
        # That holds only in season: what is predicted during a break may be months away.
        undated = (self.earliest == NO_TIME) & (made != NO_TIME)
        if last_settled != NO_TIME:
            undated &= made <= last_settled + WEEK_MS
        self.earliest[undated] = made[undated]
        self.latest[undated] = made[undated] + max(WEEK_MS, 2 * longest_wait)

        decided = np.flatnonzero(matches["decider"] >= 0)
        status = settlement.results["status"].take(matches["decider"].take(decided))
        self.latest[decided[status == POSTPONED]] = _NEVER
        self.latest[self.latest == NO_TIME] = _NEVER

    def readings(self, now_ms: int) -> Iterator[Reading]:
        missing = ~self.ended & (self.latest + GRACE_MS < now_ms)
        # Once a later match has finished the feed is alive, and a missing result is a matter of joining.
        yield Reading("overdue_fixtures", int(np.sum(missing & (self.earliest > self.newest))))
        due = self.ended & (self.earliest <= self.newest) | missing & (self.latest <= self.newest)
        due &= self.predictions > 0
        due &= self.latest > self.latest[due].max(initial=NO_TIME) - WEEK_MS
        yield Reading("due_fixtures", int(due.sum()))
        yield Reading("due_predictions", int(self.predictions[due].sum()))
        yield Reading("due_predictions_joined", int(self.predictions[due & self.ended].sum()))


class _Calendar:
    """Every finished match, in order of competition and then time."""

    def __init__(self, settlement: Settlement) -> None:
        finished = settlement.finished()
        times, competitions = (settlement.matches.take(name, finished) for name in ("time", "competition"))
        self._instants = np.unique(times)
        keys = self._key(competitions, times)
        order = keys.argsort()
        self._keys, self.times = keys[order], times[order]

    def _key(self, competitions: Array, times: Array | int) -> Array:
        key: Array = competitions.astype(np.int64) << 32 | self._instants.searchsorted(times, side="right")
        return key

    def after(self, competitions: Array, times: Array | int) -> Array:
        """Return the position of each competition's first match after a time."""
        return self._keys.searchsorted(self._key(competitions, times), side="right")


def _silence(settlement: Settlement, recent: Array, active: Array) -> Iterator[Reading]:
    """Find the models that skipped matches of their competitions, allowing for how selective each is.

    The versions of a model are one family, so a release is not a silence.
    """
    models, names = settlement.models.texts, Names()
    family_of = names.encode(families(models))
    size = len(names)
    heard, began = np.full(size, NO_TIME), np.full(size, _NEVER)
    # A habit is a family and one of its competitions, in one number, and a count of matches predicted.
    habits = [np.empty((2, 0), np.int64)]
    for rows in _standing(settlement, recent):
        family, times = family_of.take(rows.model), rows.of_match("time")
        played = rows.of_match("state") == SCORED
        np.maximum.at(heard, family, np.where(played, times, _sent_at(rows)))
        np.minimum.at(began, family, np.where(played, times, _NEVER))
        pairs = family.astype(np.int64) << 32 | rows.of_match("competition")
        habits.append(np.stack(np.unique(pairs[rows.scored], return_counts=True)))
    pairs, predicted = np.hstack(habits)
    owner, competition = pairs >> 32, pairs & 0xFFFF_FFFF

    calendar = _Calendar(settlement)
    first, first_missed, end = (
        calendar.after(competition, time) for time in (began[owner] - 1, heard[owner], _NEVER)
    )
    skipped = ratio(predicted * (end - first_missed), first_missed - first)
    silent = (np.bincount(owner, skipped, size) >= ROUND) & (np.bincount(owner, predicted, size) >= ROUND)

    broken = silent[owner] & (first_missed < end)
    starts = np.full(size, _NEVER)
    np.minimum.at(starts, owner[broken], calendar.times[first_missed[broken]])
    starts = starts[silent]
    if not settlement.present.any() and len(calendar.times) >= ROUND:
        starts = calendar.times.min(keepdims=True)
    yield Reading("silence_start_timestamp_seconds", starts.max(initial=0) / 1000)
    yield Reading("last_forecast_timestamp_seconds", heard.max(initial=0) / 1000)

    # The others are exported too: their zero tells the rules that a family lives on, on this replica.
    exported = np.flatnonzero(active)
    silent_first = np.argsort(~silent[family_of[exported]], kind="stable")
    for model in exported[silent_first[:MAX_MODEL_SERIES]].tolist():
        labels = {"model": models[model], "family": names.texts[int(family_of[model])]}
        yield Reading("model_silent", int(silent[family_of[model]]), labels)
