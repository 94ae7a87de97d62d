"""The book: a set of events, and the scores that follow from it. The workers and the audit all keep one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from scorer.scoring.alarms import fixture_sums
from scorer.scoring.alarms.activity import Activity
from scorer.scoring.alarms.drift_watch import DriftWatch
from scorer.scoring.alarms.floor_watch import FloorWatch
from scorer.scoring.alarms.gaps import PricedByModel, RunningGaps
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import Kind
from scorer.scoring.measures import frames
from scorer.scoring.measures.groupings import ByCompetition, ByModel
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.running import RunningTotals
from scorer.scoring.measures.timeline import OFF, Timeline
from scorer.scoring.rules import Rules, Window
from scorer.scoring.scorecards import Scorecards
from scorer.scoring.settlement.actions import Action
from scorer.scoring.settlement.backlog import Backlog
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME


class Book:
    """Events may be added in any order, any number of times. Work is put off until something is read.

    A book belongs to one thread.
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = rules or Rules()
        self._settlement = settlement = Settlement()
        self._backlog = Backlog(settlement)
        models, competitions = ByModel(settlement), ByCompetition(settlement)
        self._scored = Timeline(settlement, _match_time_if_scored, models, competitions)
        priced = PricedByModel(settlement)
        self._latest = Timeline(settlement, _recency_if_watched, models, competitions, priced)
        self._scored_by_model, _ = self._scored.lanes
        self._latest_by_model, _, latest_priced = self._latest.lanes
        self._totals = RunningTotals(self._scored_by_model)
        self._activity = Activity(settlement)
        self._floor = FloorWatch(self._latest, competitions, self.rules)
        self._drift = DriftWatch(self._scored, competitions)
        self._gaps = RunningGaps(latest_priced)
        self._pool_sums: fixture_sums.RunningSums | None = None
        self._followed = -1
        self._live: Scorecards | None = None

    def add(self, kind: Kind, events: pl.DataFrame) -> None:
        """Add valid events. Columns that are null throughout may be left out."""
        self._backlog.add(kind, events)

    def act(self, actions: Iterable[Action]) -> None:
        self._backlog.act(actions)

    @property
    def settlement(self) -> Settlement:
        return self._backlog.settled()

    @property
    def generation(self) -> int:
        """A number that grows whenever events have been added."""
        return self.settlement.generation

    def refresh(self) -> Scorecards:
        """Return the live scorecards of every model that is present, in the configured windows."""
        self._follow()
        if self._live is None:
            self._live = self._scorecards(np.flatnonzero(self._settlement.present), self.rules.windows, False)
        return self._live

    def scorecards(self, window: str, model: int | None = None) -> Scorecards:
        """Return a report's scorecards, for all models that are present or for one of them.

        They also judge the floor on the window's rows, and describe every episode of drift.
        """
        self._follow()
        models = np.flatnonzero(self._settlement.present) if model is None else np.array([model])
        timeline = self._latest if window == "all" else self._scored  # Only `all` holds pending rows.
        starts = self._totals.starts(Window.parse(window))[models]
        window_floor, floor_sums = self._floor.of_window(timeline, models, starts)
        return replace(
            self._scorecards(models, [window], True), window_floor=window_floor, floor_sums=floor_sums
        )

    def pool_share(self, window: str, alone: bool) -> dict[str, pl.DataFrame]:
        """Return what this book adds to a Pool. It is `alone` if no other book adds anything."""
        settlement, active = self.settlement, self.active()
        if window == "all":
            if self._pool_sums is None or self._pool_sums.alone != alone:
                self._pool_sums = fixture_sums.RunningSums(settlement, alone)
            sums = self._pool_sums.catch_up(active)
        else:
            sums = fixture_sums.add_up(settlement, self._window_rows(window), active, alone, with_drift=False)
        if not alone:
            return {"fixtures": fixture_sums.shareable(settlement, sums)}
        latest = self._floor.rows_of_latest_fixtures(active) if window == "all" else np.empty(0, np.intp)
        fixtures = fixture_sums.add_up(settlement, latest, active, alone=False, with_drift=False)
        return {"days": sums, "fixtures": fixture_sums.shareable(settlement, fixtures)}

    def gaps_share(self, models: Array) -> dict[str, pl.DataFrame]:
        """Return what the early warning needs of these models."""
        return self._gaps.share(models, self.active())

    def active(self) -> Array:
        """Mark the models that are still at work, by id."""
        self._follow()
        return self._activity.active()

    def end_with_its_models(self) -> None:
        """Let later results not retire every model. This is for a history that is complete, before it is read."""
        if not self.active().any():
            self._activity.stop_at_last_model()

    def period(self, window: str) -> tuple[int, int] | None:
        """Return the times of the first and last dated match that was scored in the window."""
        self._follow()
        lanes = self._scored_by_model
        first_dated = lanes.find(np.arange(len(lanes.lengths)), NO_TIME + 1)
        starts = np.maximum(self._totals.starts(Window.parse(window)), first_dated)
        models = np.flatnonzero(starts < lanes.lengths)
        if not len(models):
            return None
        firsts, lasts = (lanes.times_at(models, ends[models]) for ends in (starts, lanes.lengths - 1))
        return int(firsts.min()), int(lasts.max())

    def rows(
        self,
        model: str | None = None,
        match_ids: pl.Series | list[str] | None = None,
        columns: Sequence[str] | None = None,
        window: str | None = None,
    ) -> pl.DataFrame:
        """Return a row for each distinct prediction, with its state and scores."""
        return frames.predictions(self.select(model, match_ids, window), columns)

    def select(
        self,
        model: str | None = None,
        match_ids: pl.Series | list[str] | None = None,
        window: str | None = None,
    ) -> Rows:
        """Choose predictions. A window keeps its scored rows."""
        settlement = self.settlement
        index = self._index("prediction", match_ids)
        if window == "all":
            index = index[Rows(settlement, index).scored]
        elif window:
            index = np.intersect1d(index, self._window_rows(window), assume_unique=True)
        if model is not None:
            index = index[settlement.predictions["model"].take(index) == settlement.models.ids.get(model, -1)]
        return Rows(settlement, index)

    def matches(self) -> pl.DataFrame:
        """Return a row for each match that has a result event."""
        return frames.matches(self.settlement, np.arange(self.settlement.matches.size))

    def events(self, kind: Kind, match_ids: pl.Series | list[str] | None = None) -> pl.DataFrame:
        return self.settlement.store(kind).frame(self._index(kind, match_ids))

    def _index(self, kind: Kind, match_ids: pl.Series | list[str] | None) -> Array:
        store = self.settlement.store(kind)
        return (
            np.arange(len(store))
            if match_ids is None
            else store.rows_of(self._settlement.find_matches(match_ids))
        )

    def _follow(self) -> None:
        if self._followed != self.generation:
            for timeline in (self._scored, self._latest):
                timeline.catch_up()
            for follower in (self._totals, self._drift, self._floor, self._gaps, self._activity):
                follower.catch_up()
            self._followed, self._live = self.generation, None

    def _scorecards(self, models: Array, windows: Sequence[str], in_full: bool) -> Scorecards:
        return Scorecards(
            names=self._settlement.models.decode(models).to_list(),
            tallies={
                name: self._totals.tallies(Window.parse(name), keep=name in self.rules.windows).only(models)
                for name in windows
            },
            draw_floor=self._floor.latest(models, self._activity),
            drift=self._drift.verdict(models, self._activity, in_full),
            active=self._activity.active()[models],
            fixtures=np.maximum(self._latest_by_model.lengths, self._scored_by_model.lengths)[models],
        )

    def _window_rows(self, window: str) -> Array:
        self._follow()
        starts = self._totals.starts(Window.parse(window))
        return self._scored_by_model.rows(np.arange(len(starts)), starts)


def _match_time_if_scored(rows: Rows) -> Array:
    return np.where(rows.scored, rows.of_match("time"), OFF)


def _recency_if_watched(rows: Rows) -> Array:
    return np.where(rows.current & rows.watched, rows.recency, OFF)
