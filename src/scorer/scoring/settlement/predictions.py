"""The state of each prediction, given what its match's results decide."""

from typing import NamedTuple

import numpy as np

from scorer.scoring.arrays import Array, Columns, order_by, run_starts
from scorer.scoring.events.fields import (
    DAY_MS,
    LATE,
    MISMATCHED,
    PENDING,
    PROBABILITIES,
    RETRACTED,
    SCORED,
    SUPERSEDED,
    TEAMS,
)
from scorer.scoring.settlement.matches import NEVER, deadline_of
from scorer.scoring.settlement.store import NO_TIME, Place, Store
from scorer.scoring.settlement.teams import Teams

FAR_APART_DAYS = 3  # A round of fixtures moves about within a long weekend.


class Fates(NamedTuple):
    state: Array
    current: Array  # Each model's one row for a fixture: the scored one, or the latest pending one.
    replaces: Array  # A current row that outranks another.
    joined: Array  # Its match has a result event.


class Referee(NamedTuple):
    """Rows come in whole matches, since a model's predictions for one match compete."""

    predictions: Store
    matches: Columns
    teams: Teams

    def decide(self, rows: Array) -> Fates:
        predictions = self.predictions
        state = self._of_match("state", rows)
        finished = state == SCORED
        state[finished & self.sides_swapped(rows)] = MISMATCHED
        state[finished & (predictions.take("predicted_at", rows) > self.deadlines(rows))] = LATE
        state[finished & self.for_another_match(rows)] = MISMATCHED
        retracted = predictions.retracted(rows)
        state[retracted] = RETRACTED

        current, replaces = (state == SCORED) | (state == PENDING), np.zeros(len(rows), bool)
        contenders = np.flatnonzero(current)
        contenders = contenders[predictions.rivals(rows.take(contenders))]
        if len(contenders):
            winners, edits = self._contest(rows.take(contenders))
            current[contenders] = False
            current[contenders[winners]] = replaces[contenders[winners]] = True
            state[(state == SCORED) & ~current] = SUPERSEDED
            state[contenders[edits]] = LATE
        return Fates(state, current, replaces, (self._of_match("decider", rows) >= 0) & ~retracted)

    def deadlines(self, rows: Array) -> Array:
        """Return the time after which each prediction is late; the far future if none is known."""
        deadline = self._of_match("deadline", rows)
        unknown = np.flatnonzero(deadline == NO_TIME)
        others = rows.take(unknown)
        fallback = deadline_of(self.predictions, others)
        for name in ("reported_at", "known_at"):
            fallback = np.where(fallback == NO_TIME, self._of_match(name, others), fallback)
        deadline[unknown] = fallback
        return deadline

    def sides_swapped(self, rows: Array) -> Array:
        if not self._both_name_teams():
            return np.zeros(len(rows), bool)
        return self.teams.swapped(*self._teams_of(rows))

    def for_another_match(self, rows: Array) -> Array:
        """Other spellings alone, or a postponement alone, are no sign that an id was used twice."""
        strange = np.zeros(len(rows), bool)
        if not self._both_name_teams() or "kickoff" not in self.predictions.columns:
            return strange
        own, played = self.predictions.take("kickoff", rows), self._of_match("deadline", rows)
        far = (
            (own != NO_TIME)
            & (played != NO_TIME)
            & (np.abs(own // DAY_MS - played // DAY_MS) > FAR_APART_DAYS)
        )
        if far.any():
            strange[far] = self.teams.strangers(*self._teams_of(rows[far]))
        return strange

    def ranking_places(self, rows: Array) -> tuple[Array, Place]:
        """Mark the predictions that arrived in time, and give the place by which each ranks."""
        closes = np.minimum(self.deadlines(rows), self._of_match("known_at", rows))
        closes[self._of_match("state", rows) != SCORED] = NEVER
        first, last = self.predictions.places(rows)
        in_time = first.received_at <= closes
        # Sending an earlier forecast again after the match must not pick it.
        return in_time, last.where(in_time & (last.received_at > closes), first)

    def _contest(self, rows: Array) -> tuple[Array, Array]:
        """Return the positions of each model's latest prediction for a match, and of edits made with hindsight."""
        predictions = self.predictions
        in_time, place = self.ranking_places(rows)
        received_at = predictions.received_at(rows)
        rivalry, made = predictions.rivalry(rows), predictions.take("predicted_at", rows)
        latest_first = order_by(rivalry, made, *place, rows)[::-1]

        def leaders(among: Array) -> Array:
            ranked = latest_first[among.take(latest_first)]
            return ranked[run_starts(rivalry.take(ranked))]

        is_edit = np.zeros(len(rows), bool)
        standing = leaders(in_time)[::-1]
        afterwards = np.flatnonzero(~in_time & np.isin(rivalry, rivalry.take(standing)))
        stood = standing.take(rivalry.take(standing).searchsorted(rivalry.take(afterwards)))
        # Only a later predicted_at makes it a new forecast that was delayed on its way.
        stood_at = np.where(made[stood] == NO_TIME, received_at[stood], made[stood])
        same_time = (made[afterwards] >= made[stood]) & (made[afterwards] <= stood_at)
        changed = self._forecasts_differ(rows[afterwards], rows[stood])
        is_edit[afterwards] = changed & (same_time | (made[afterwards] == NO_TIME))
        return leaders(~is_edit), np.flatnonzero(is_edit)

    def _forecasts_differ(self, rows: Array, others: Array) -> Array:
        differs = np.zeros(len(rows), bool)
        for name in (*PROBABILITIES, "label"):
            one, other = (np.nan_to_num(self.predictions.take(name, each), nan=-1) for each in (rows, others))
            differs |= one != other
        return differs

    def _both_name_teams(self) -> bool:
        return all(name in self.predictions.columns and name in self.matches for name in TEAMS)

    def _teams_of(self, rows: Array) -> tuple[list[Array], list[Array]]:
        return [self.predictions.take(name, rows) for name in TEAMS], [
            self._of_match(name, rows) for name in TEAMS
        ]

    def _of_match(self, name: str, rows: Array) -> Array:
        return self.matches.take(name, self.predictions.take("match_id", rows))
