"""The settlement rules: what each match's results decide, and so the state of each prediction."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, Columns, Names, batches, distinct, order_by, ratio, run_starts
from scorer.scoring.events import fields
from scorer.scoring.events.fields import (
    DAY_MS,
    DRAW,
    LATE,
    MISMATCHED,
    ODDS,
    PENDING,
    SCORED,
    SUPERSEDED,
    TEAMS,
    VOID,
)
from scorer.scoring.events.schema import PLACE
from scorer.scoring.settlement.actions import Action
from scorer.scoring.settlement.store import NO_CODE, NO_TIME, Store

COUNTS = (*fields.STATES, "untimed", "joined")
_PRIOR_MATCHES, _PRIOR_DRAW_RATE = 200, 0.25


class Settlement:
    """The events, and all that the rules make of them. Only the matches that events touch are settled again.

    `generation` counts rounds of settling. A match's `changed` is the last round that touched it, and its
    `rescored` the last that altered its outcome or odds.
    """

    def __init__(self) -> None:
        self.match_ids, self.models = Names(), Names()
        self.competitions, self.teams = Names(optional=True), Names(optional=True)
        names = {"match_id": self.match_ids, "model": self.models, "competition": self.competitions}
        names |= dict.fromkeys(TEAMS, self.teams)
        self.predictions, self.results = Store("prediction", names), Store("result", names)
        self.matches = Columns(
            {
                "decider": (np.int64, -1),  # The row of the top result.
                "state": (np.uint8, PENDING),  # Of a prediction that is neither late, swapped nor replaced.
                "outcome": (np.uint8, NO_CODE),
                **dict.fromkeys(("time", "deadline", "reported_at"), (np.int64, NO_TIME)),
                **dict.fromkeys(("competition", *TEAMS), (np.int32, 0)),
                **dict.fromkeys(ODDS, (np.float64, np.nan)),
                **dict.fromkeys(("changed", "rescored"), (np.int64, 0)),
            }
        )
        self.rows = Columns(
            {"state": (np.uint8, NO_CODE), "current": (np.bool_, False), "joined": (np.bool_, False)}
        )
        self.counts = np.zeros(len(COUNTS), np.int64)
        self.generation = 0
        self.actions: dict[str, Action] = {}
        self._touched: dict[fields.Kind, list[Array]] = {kind: [] for kind in fields.KINDS}
        self._team_keys = Names(optional=True)
        self._key_of_team = np.zeros(1, np.int32)
        self.unknown = int(self.competitions.encode(pl.Series([fields.UNKNOWN_COMPETITION]))[0])

    def add(self, kind: fields.Kind, events: pl.DataFrame) -> None:
        self._touched[kind].append(self.store(kind).add(events))

    def act(self, actions: Iterable[Action]) -> None:
        self.actions |= {action.id: action for action in actions}

    def find_matches(self, match_ids: pl.Series | list[str]) -> Array:
        return self.match_ids.find(match_ids)

    def settle(self) -> None:
        """Apply the rules to the matches that have new predictions or results."""
        if not any(self._touched.values()):
            return
        with_predictions, with_results = (
            distinct(np.concatenate([np.empty(0, np.intp), *self._touched[kind]]), len(self.match_ids))
            for kind in fields.KINDS
        )
        self._touched = {kind: [] for kind in fields.KINDS}
        self.generation += 1
        self.matches.resize(len(self.match_ids))
        self.rows.resize(len(self.predictions))
        for store in (self.predictions, self.results):
            store.by_match.resize(len(self.match_ids))
        if len(self.teams) > len(self._key_of_team):
            plain = self.teams.texts[len(self._key_of_team) :].str.to_lowercase().str.replace_all(r"\s", "")
            self._key_of_team = np.concatenate([self._key_of_team, self._team_keys.encode(plain)])
        if len(with_results):
            self._decide_matches(with_results)
        self.matches["changed"][with_predictions] = self.matches["changed"][with_results] = self.generation
        for rows in self.rows_of(self.changed_since(self.generation - 1)):
            self.counts -= self._count(rows)
            self._decide_predictions(rows)
            self.counts += self._count(rows)

    def store(self, kind: fields.Kind) -> Store:
        return self.predictions if kind == "prediction" else self.results

    def changed_since(self, generation: int) -> Array:
        return np.flatnonzero(self.matches["changed"] > generation)

    def rows_of(self, matches: Array) -> Iterator[Array]:
        """Yield the predictions for these matches, in batches of whole matches."""
        for batch in batches(self.predictions.by_match.lengths[matches]):
            if len(rows := self.predictions.rows_of(matches[batch])):
                yield rows

    def finished(self) -> Array:
        return np.flatnonzero(self.matches["state"] == SCORED)

    def newest_finished(self) -> int:
        return int(self.matches["time"].take(self.finished()).max(initial=NO_TIME))

    def draws_by_competition(self) -> tuple[Array, Array]:
        """Count the draws and the finished matches, whether or not any prediction joined them."""
        finished = self.finished()
        named = self.matches["competition"].take(finished)
        competition = np.where(named == 0, self.unknown, named)
        drawn = self.matches["outcome"].take(finished) == DRAW
        size = len(self.competitions)
        return np.bincount(competition[drawn], minlength=size), np.bincount(competition, minlength=size)

    def base_rates(self) -> Array:
        """Return each competition's draw rate, shrunk toward the overall rate, itself shrunk toward 0.25."""
        draws, matches = self.draws_by_competition()
        overall = (draws.sum() + _PRIOR_MATCHES * _PRIOR_DRAW_RATE) / (matches.sum() + _PRIOR_MATCHES)
        return ratio(draws + _PRIOR_MATCHES * overall, matches + _PRIOR_MATCHES)

    def ranked_results(self, matches: Array) -> Array:
        """Return the results of these matches, each match's lowest first."""
        results, rows = self.results, self.results.rows_of(matches)
        if len(rows) == len(matches):
            return rows
        provisional = results.take("status", rows) <= fields.LIVE
        revision = np.nan_to_num(results.take("revision", rows), nan=-np.inf)
        later = (results.take(name, rows) for name in ("reported_at", *PLACE))
        return rows.take(order_by(results.take("match_id", rows), ~provisional, revision, *later))

    def _decide_matches(self, touched: Array) -> None:
        results, matches = self.results, self.matches
        ranked = self.ranked_results(touched)
        before = [matches[name].take(touched) for name in ("outcome", *ODDS)]

        def highest(has: Array) -> tuple[Array, Array]:
            rows = ranked[has][::-1]
            rows = rows[run_starts(results.take("match_id", rows))]
            return results.take("match_id", rows), rows

        match, top = highest(np.ones(len(ranked), bool))
        status, reported_at = results.take("status", top), results.take("reported_at", top)
        matches["decider"][match] = top
        matches["state"][match] = np.select(
            [status >= fields.FINISHED, status >= fields.FIRST_VOID], [SCORED, VOID], PENDING
        )
        matches["outcome"][match] = results.take("outcome", top)
        matches["reported_at"][match] = reported_at
        matches["time"][match] = np.where(
            reported_at == NO_TIME, results.take("received_at", top), reported_at
        )

        match, rows = highest(results.take("kickoff", ranked) != NO_TIME)
        matches["time"][match] = results.take("kickoff", rows)
        matches["deadline"][match] = _deadline(results, rows)
        for names in (("competition",), TEAMS, ODDS):
            # A text's id and a usable price are positive, and an absent one is 0 or NaN.
            match, rows = highest(np.all([results.take(name, ranked) > 0 for name in names], axis=0))
            for name in names:
                matches[name][match] = results.take(name, rows)

        for name, old in zip(("outcome", *ODDS), before, strict=True):
            new = matches[name].take(touched)
            matches["rescored"][touched[np.nan_to_num(new) != np.nan_to_num(old)]] = self.generation

    def _decide_predictions(self, rows: Array) -> None:
        predictions, matches = self.predictions, self.matches
        match, made = predictions.take("match_id", rows), predictions.take("predicted_at", rows)
        state = matches["state"].take(match)
        finished = state == SCORED
        state[finished & self._sides_swapped(rows, match)] = MISMATCHED
        state[finished & (made > self.deadlines(rows))] = LATE

        current = (state == SCORED) | (state == PENDING)
        contenders = np.flatnonzero(current)
        contenders = contenders[predictions.rivals(rows.take(contenders))]
        if len(contenders):
            rivalry = predictions.rivalry(rows.take(contenders))
            later = (predictions.take(name, rows.take(contenders)) for name in ("predicted_at", *PLACE))
            latest_first = order_by(rivalry, *later)[::-1]
            current[contenders] = False
            current[contenders[latest_first[run_starts(rivalry[latest_first])]]] = True
            state[(state == SCORED) & ~current] = SUPERSEDED
        self.rows["state"][rows], self.rows["current"][rows] = state, current
        self.rows["joined"][rows] = matches["decider"].take(match) >= 0

    def deadlines(self, rows: Array) -> Array:
        """Return the time after which each prediction is late; the far future if none is known."""
        match = self.predictions.take("match_id", rows)
        deadline = self.matches["deadline"].take(match)
        unknown = np.flatnonzero(deadline == NO_TIME)
        own = _deadline(self.predictions, rows.take(unknown))
        own = np.where(own == NO_TIME, self.matches["reported_at"].take(match.take(unknown)), own)
        deadline[unknown] = np.where(own == NO_TIME, -NO_TIME, own)
        return deadline

    def _sides_swapped(self, rows: Array, match: Array) -> Array:
        if len(self.teams) == 1:
            return np.zeros(len(rows), bool)
        home, away = (self._key_of_team.take(self.predictions.take(name, rows)) for name in TEAMS)
        true_home, true_away = (self._key_of_team.take(self.matches[name].take(match)) for name in TEAMS)
        swapped: Array = (home == true_away) & (away == true_home) & (home != away)
        return swapped

    def _count(self, rows: Array) -> Array:
        state = self.rows["state"].take(rows)
        untimed = (state == SCORED) & (self.predictions.take("predicted_at", rows) == NO_TIME)
        masks = (
            *(state == code for code in range(len(fields.STATES))),
            untimed,
            self.rows["joined"].take(rows),
        )
        return np.array([np.count_nonzero(mask) for mask in masks])


def _deadline(store: Store, rows: Array) -> Array:
    """A kickoff without a time of day lasts until the day ends."""
    deadline: Array = store.take("kickoff", rows) + store.take("kickoff_is_day", rows) * (DAY_MS - 1)
    return deadline
