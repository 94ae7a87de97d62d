"""The book: a set of events, and the scores that follow from it. The workers and the audit all keep one."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from scorer.scoring.alarms import drift, floor, pooled
from scorer.scoring.arrays import CACHE_ROWS, Array, batches
from scorer.scoring.events.fields import DAY_MS, Kind
from scorer.scoring.measures import frames
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.running import RunningTotals
from scorer.scoring.measures.timeline import OFF, Timeline
from scorer.scoring.rules import Rules, Window
from scorer.scoring.scorecards import Scorecards
from scorer.scoring.settlement.actions import Action
from scorer.scoring.settlement.backlog import Backlog
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

ACTIVE_DAYS = 30


class Book:
    """Events may be added in any order, any number of times. Work is put off until something is read.

    A book belongs to one thread.
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = rules or Rules()
        self._settlement = Settlement()
        self._backlog = Backlog(self._settlement)
        self._totals = RunningTotals(self._settlement)
        self._latest = Timeline(self._settlement, lambda rows: np.where(rows.current, rows.made_at, OFF))
        # Late, void and other rows that count nowhere else still show that their model is predicting.
        self._set_aside = Timeline(self._settlement, lambda rows: np.where(rows.current, OFF, rows.made_at))
        self._fixtures = pooled.FixtureSums(self._settlement)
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

    def changed_matches(self, since_generation: int) -> pl.Series:
        return self.settlement.match_ids.decode(self.settlement.changed_since(since_generation)).alias(
            "match_id"
        )

    def refresh(self) -> Scorecards:
        """Return the live scorecards of every model, in the configured windows."""
        self._follow()
        if self._live is None:
            lengths = self._latest.lengths
            models = np.arange(len(lengths))
            cuts = [np.maximum(lengths - count, 0) for count in (floor.LATEST, floor.VERY_LATEST)]
            very_latest = self._floor_sums(self._latest, models, cuts[1], lengths)
            latest = self._floor_sums(self._latest, models, cuts[0], cuts[1]) + very_latest
            self._live = Scorecards(
                names=self._settlement.models.texts.to_list(),
                tallies={
                    name: self._totals.tallies(Window.parse(name), keep=True) for name in self.rules.windows
                },
                draw_floor=floor.judge_latest(
                    floor.judge(latest, self.rules), floor.judge(very_latest, self.rules)
                ),
                drift=self._totals.drift(),
                active=self.active(),
                fixtures=lengths.copy(),
            )
        return self._live

    def scorecards(self, window: str, model: int | None = None) -> Scorecards:
        """Return a report's scorecards, for all models or for one. They also judge the floor on the window's rows."""
        live = self.refresh()
        tallies = live.tallies.get(window)
        if tallies is None:
            tallies = self._totals.tallies(Window.parse(window), keep=False)
        models = np.arange(len(live.names)) if model is None else np.array([model])
        timeline, starts = self._span(window)
        sums = self._floor_sums(timeline, models, starts[models], timeline.lengths[models])
        return Scorecards(
            names=[live.names[each] for each in models.tolist()],
            tallies={window: tallies[models]},
            draw_floor=floor.Verdict(*(values[models] for values in live.draw_floor)),
            drift=drift.Verdict(*(values[models] for values in live.drift)),
            active=live.active[models],
            fixtures=live.fixtures[models],
            window_floor=floor.judge(sums, self.rules),
        )

    def fixture_sums(self, window: str = "all", active_only: bool = False) -> pl.DataFrame:
        """Return what this book adds to each fixture of a pool. In `all` that includes pending rows."""
        if window == "all":
            sums = self._fixtures.catch_up(self.active())
        else:
            sums = pooled.add_up(self.settlement, self._window_rows(window), self.active())
        return pooled.shareable(self.settlement, sums.filter("active") if active_only else sums)

    def active(self) -> Array:
        """Mark the models with a prediction or a scored match within 30 days of the newest finished match."""
        self._follow()
        timelines = self._latest, self._set_aside, self._totals.timeline
        last = np.maximum.reduce([timeline.last_times() for timeline in timelines])
        active: Array = last >= self._settlement.newest_finished() - ACTIVE_DAYS * DAY_MS
        return active

    def period(self, window: str) -> tuple[int, int] | None:
        """Return the times of the first and last dated match that was scored in the window."""
        self._follow()
        timeline = self._totals.timeline
        models = np.arange(len(timeline.lengths))
        starts = np.maximum(self._totals.starts(Window.parse(window)), timeline.find(models, NO_TIME + 1))
        some = starts < timeline.lengths
        firsts = timeline.times.take(timeline.rows(models[some], starts[some], starts[some] + 1))
        return (int(firsts.min()), int(timeline.last_times().max())) if some.any() else None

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
            self._totals.catch_up()
            self._latest.catch_up()
            self._set_aside.catch_up()
            self._followed, self._live = self.generation, None

    def _span(self, window: str) -> tuple[Timeline, Array]:
        self._follow()
        return self._latest if window == "all" else self._totals.timeline, self._totals.starts(
            Window.parse(window)
        )

    def _window_rows(self, window: str) -> Array:
        timeline, starts = self._span(window)
        return timeline.rows(np.arange(len(starts)), starts)

    def _floor_sums(self, timeline: Timeline, models: Array, starts: Array, stops: Array) -> Array:
        sums = np.zeros((len(models), len(floor.TESTS), len(floor.SUMS)))
        counts, base_rates = stops - starts, self._settlement.base_rates()
        for batch in batches(counts, CACHE_ROWS):
            rows = Rows(self._settlement, timeline.rows(models[batch], starts[batch], stops[batch]))
            group = np.repeat(np.arange(len(counts[batch])), counts[batch])
            sums[batch] = floor.add_up(rows, group, len(counts[batch]), base_rates)
        return sums
