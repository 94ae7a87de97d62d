"""The events and actions, and all that the rules make of them."""

import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, Columns, Names, batches, distinct, ratio
from scorer.scoring.events import fields
from scorer.scoring.events.fields import DRAW, KINDS, RETRACTED, SCORED, TEAMS, Kind
from scorer.scoring.settlement import retractions
from scorer.scoring.settlement.actions import Action, Alias, Reset, Retraction, Undo
from scorer.scoring.settlement.aliases import surviving_ids
from scorer.scoring.settlement.deliveries import Deliveries
from scorer.scoring.settlement.match_ids import MatchIds
from scorer.scoring.settlement.matches import decide_matches, no_matches, ranked_results
from scorer.scoring.settlement.predictions import Referee
from scorer.scoring.settlement.store import NO_CODE, NO_TIME, Store
from scorer.scoring.settlement.teams import Teams

COUNTS = (*fields.STATES, "untimed", "joined")
_PRIOR_MATCHES, _PRIOR_DRAW_RATE = 200, 0.25


class Settlement:
    """Only the matches that events or actions touch are settled again. `generation` counts the rounds."""

    def __init__(self) -> None:
        teams = Teams()
        self.match_ids, self.models = MatchIds(), Names()
        self.competitions, self.teams = Names(optional=True), teams.names
        names = {"match_id": self.match_ids, "model": self.models, "competition": self.competitions}
        names |= dict.fromkeys(TEAMS, self.teams)
        self.predictions, self.results = Store("prediction", names), Store("result", names)
        self.matches = no_matches()
        self.referee = Referee(self.predictions, self.matches, teams)
        flags = dict.fromkeys(("current", "replaces", "joined"), (np.bool_, False))
        self.rows = Columns({"state": (np.uint8, NO_CODE), **flags})
        self.counts = np.zeros(len(COUNTS), np.int64)
        self.retracted_results = 0
        self.generation = 0
        self.unknown = int(self.competitions.encode(pl.Series([fields.UNKNOWN_COMPETITION]))[0])
        self.actions: dict[str, Action] = {}
        self.resets: dict[str, Reset] = {}  # Each model's latest.
        self._retractions: list[Retraction] = []
        self._in_force: list[Retraction] = []
        self._new_actions: list[Action] = []
        self._touched: dict[Kind, list[Array]] = {kind: [] for kind in KINDS}
        self._models = Columns({"standing": (np.int64, 0)})

    @property
    def present(self) -> Array:
        """Mark the models that have a prediction which is not retracted."""
        present: Array = self._models["standing"] > 0
        return present

    def add(self, kind: Kind, events: pl.DataFrame) -> None:
        self._touched[kind].append(self.store(kind).add(events))

    def act(self, actions: Iterable[Action]) -> None:
        for action in actions:
            known = self.actions.get(action.id)
            # An export's copy of a retraction lacks the offsets, which mean nothing elsewhere.
            if known is None or (isinstance(action, Retraction) and action.source_ends and action != known):
                self.actions[action.id] = action
                self._new_actions.append(action)

    def settle(self) -> None:
        """Apply the rules to the matches that new events or actions touch."""
        if not self._new_actions and not any(self._touched.values()):
            return
        self.generation += 1
        self._make_room()
        if self._new_actions:
            self._follow_actions()
        touched = {kind: self._take_touched(kind) for kind in KINDS}
        for kind, matches in touched.items():
            self.matches["changed"][matches] = self.generation
            if self._retractions:
                self._retract(self.store(kind), self.store(kind).rows_of(matches))
        for batch in batches(self.results.by_match.lengths[touched["result"]]):
            decide_matches(self.matches, self.results, touched["result"][batch], self.generation)
        for rows in self.rows_of(self.changed_since(self.generation - 1)):
            self._count(rows, -1)
            for name, values in self.referee.decide(rows)._asdict().items():
                self.rows[name][rows] = values
            self._count(rows, 1)

    def store(self, kind: Kind) -> Store:
        return self.predictions if kind == "prediction" else self.results

    def find_matches(self, match_ids: pl.Series | list[str]) -> Array:
        """Return the matches of those ids that are known, each once, following aliases."""
        composed = [unicodedata.normalize("NFC", match_id) for match_id in match_ids]
        found = self.results.surviving(self.match_ids.find(composed))
        return found[np.sort(np.unique(found, return_index=True)[1])]

    def changed_since(self, generation: int) -> Array:
        return np.flatnonzero(self.matches["changed"] > generation)

    def rows_of(self, matches: Array) -> Iterator[Array]:
        """Yield the predictions for these matches, in batches of whole matches."""
        for batch in batches(self.predictions.by_match.lengths[matches]):
            if len(rows := self.predictions.rows_of(matches[batch])):
                yield rows

    def ranked_results(self, matches: Array) -> Array:
        return ranked_results(self.results, matches)

    def deadlines(self, rows: Array) -> Array:
        return self.referee.deadlines(rows)

    def covered(self, retraction: Retraction) -> dict[Kind, int]:
        """Count the events that a retraction would take back."""
        return {kind: retractions.count_covered(retraction, self.store(kind)) for kind in KINDS}

    def released(self, retraction_id: str) -> dict[Kind, int]:
        """Count the events that undoing a retraction would bring back."""
        remaining = [retraction for retraction in self._in_force if retraction.id != retraction_id]
        return {kind: retractions.count_released(remaining, self.store(kind)) for kind in KINDS}

    def deliveries(self, kind: Kind, rows: Array) -> pl.DataFrame:
        return Deliveries.of(self.store(kind), rows).frame()

    def exported(self, kind: Kind) -> Deliveries:
        return Deliveries.for_export(self.store(kind), self.referee)

    def finished(self) -> Array:
        return np.flatnonzero(self.matches["state"] == SCORED)

    def newest_finished(self) -> int:
        return int(self.matches["time"].take(self.finished()).max(initial=NO_TIME))

    def draws_by_competition(self) -> tuple[Array, Array]:
        """Count the draws and the finished matches, whether or not any prediction joined them."""
        finished = self.finished()
        named = self.matches.take("competition", finished)
        competition = np.where(named == 0, self.unknown, named)
        drawn = self.matches["outcome"].take(finished) == DRAW
        size = len(self.competitions)
        return np.bincount(competition[drawn], minlength=size), np.bincount(competition, minlength=size)

    def usual_draw_rates(self) -> Array:
        """Return each competition's draw rate, shrunk toward the overall rate, itself shrunk toward 0.25."""
        draws, matches = self.draws_by_competition()
        overall = (draws.sum() + _PRIOR_MATCHES * _PRIOR_DRAW_RATE) / (matches.sum() + _PRIOR_MATCHES)
        return ratio(draws + _PRIOR_MATCHES * overall, matches + _PRIOR_MATCHES)

    def _make_room(self) -> None:
        self.matches.resize(len(self.match_ids))
        self.rows.resize(len(self.predictions))
        self._models.resize(len(self.models))
        for store in (self.predictions, self.results):
            store.by_match.resize(len(self.match_ids))

    def _take_touched(self, kind: Kind) -> Array:
        touched, self._touched[kind] = self._touched[kind], []
        return distinct(np.concatenate([np.empty(0, np.intp), *touched]), len(self.match_ids))

    def _follow_actions(self) -> None:
        new, self._new_actions = self._new_actions, []
        actions = sorted(self.actions.values(), key=lambda action: (action.at, action.id))
        if any(isinstance(action, Alias) for action in new):
            self._follow_aliases(surviving_ids(action for action in actions if isinstance(action, Alias)))

        undone = {action.retraction for action in actions if isinstance(action, Undo)}
        self._retractions = [action for action in actions if isinstance(action, Retraction)]
        self._in_force = [retraction for retraction in self._retractions if retraction.id not in undone]
        if any(isinstance(action, Retraction | Undo) for action in new):
            for kind in KINDS:
                store = self.store(kind)
                self._touched[kind].append(self._retract(store, np.arange(len(store))))

        self.resets = {action.model: action for action in actions if isinstance(action, Reset)}
        if models := [action.model for action in new if isinstance(action, Reset)]:
            theirs = self.predictions["match_id"][
                np.isin(self.predictions["model"], self.models.find(models))
            ]
            self._touched["prediction"].append(theirs)
            self.matches["rescored"][theirs] = self.generation

    def _follow_aliases(self, survivors: dict[str, str]) -> None:
        ids = self.match_ids.encode(pl.Series([*survivors, *survivors.values()], dtype=pl.String))
        self._make_room()
        by_id = np.arange(len(self.match_ids), dtype=np.int32)
        by_id[ids[: len(survivors)]] = ids[len(survivors) :]
        # A retraction of one id now reaches the events of the other, of either kind.
        before = self.results.surviving(np.arange(len(by_id)))
        moved = np.concatenate([before[before != by_id], by_id[before != by_id]])
        for kind in KINDS:
            self.store(kind).alias(by_id)
            self._touched[kind].append(moved)
        self.matches["rescored"][moved] = self.generation

    def _retract(self, store: Store, rows: Array) -> Array:
        """Mark what is retracted among the rows, and return the matches in which that changed anything."""
        received, was_covered = store.take("received_at", rows), store.take("covered", rows)
        was_retracted = np.count_nonzero(store.retracted(rows))
        retractions.date_latecomers(self._retractions, store, rows)
        covered = store["covered"][rows] = retractions.coverage(self._in_force, store, rows)
        if store is self.results:
            self.retracted_results += int(np.count_nonzero(store.retracted(rows)) - was_retracted)
        changed = (
            (covered != was_covered) | (store.take("received_at", rows) != received) | store.repeated(rows)
        )
        return store.take("match_id", rows[changed])

    def _count(self, rows: Array, sign: int) -> None:
        state = self.rows["state"].take(rows)
        untimed = (state == SCORED) & (self.predictions.take("predicted_at", rows) == NO_TIME)
        states = np.bincount(state, minlength=len(fields.STATES))[: len(fields.STATES)]
        joined = self.rows["joined"].take(rows)
        self.counts += sign * np.array([*states, np.count_nonzero(untimed), np.count_nonzero(joined)])
        standing = rows[(state != NO_CODE) & (state != RETRACTED)]
        self._models["standing"][:] += sign * np.bincount(
            self.predictions.take("model", standing), minlength=len(self.models)
        )
