"""The events of several sources, brought together step by step."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date

import polars as pl

from scorer.service.sources import notes
from scorer.service.sources.matching import dating
from scorer.service.sources.matching.joining import Joins, join_fixtures
from scorer.service.sources.rows import SourceEvents
from scorer.service.sources.table import SourceTable


class Merged:
    def __init__(self, tables: Sequence[SourceTable], parts: Sequence[SourceEvents]) -> None:
        self._tables = tables
        self.predictions = pl.concat(part.predictions for part in parts)
        self.results = self.written_results = pl.concat(part.results for part in parts)
        self.rejects = pl.concat(part.rejects for part in parts)
        self.settled_without_outcome = pl.concat(part.settled_without_outcome for part in parts)
        self.result_rows = pl.concat(part.result_rows for part in parts)
        self.prices = pl.concat(part.prices for part in parts)
        self.notes: list[notes.Note] = []

    def join_by_teams(self, aliased: Collection[str]) -> Joins:
        made_up = self._partitions(lambda table: not table.plan.has("match_id"))
        joins = join_fixtures(self.predictions, self.results, made_up, aliased)
        self._change_all(joins.renamed)
        self.rejects = joins.renamed(self.rejects)
        self.results = self.written_results = joins.retimed(self.results, self.predictions)
        self.notes += joins.notes()
        return joins

    def let_results_decide(self, aliases: Mapping[str, str]) -> None:
        """Where `--results` names a match, what the forecasts' rows say of it may be a tip, and is dropped."""
        deciding = self._partitions(lambda table: table.plan.source.results_only)
        if not deciding:
            return
        match, decides = pl.col("match_id").replace(aliases), pl.col("partition").is_in(deciding)
        decided = self.results.filter(decides).with_columns(match)
        is_decided = match.is_in(decided["match_id"].implode())
        own = self.results.filter(~decides)
        if own.height:
            overruled = own.filter(is_decided).with_columns(match)
            names = [table.name for table in self._tables]
            self.notes += notes.about_overruled(names, overruled, decided, own.height - overruled.height)
            self.results = self.written_results = self.results.filter(decides | ~is_decided)
        self.settled_without_outcome = self.settled_without_outcome.filter(decides | ~is_decided)
        is_own = ~pl.col("source").is_in([self._tables[partition].name for partition in deciding])
        self.rejects = self.rejects.remove(is_own & (pl.col("kind") == "result") & is_decided)

    def listed_matches(self) -> pl.Series | None:
        lists = self._partitions(lambda table: not table.plan.has_forecast)
        return self.results.filter(pl.col("partition").is_in(lists))["match_id"].unique() if lists else None

    def date_results(self, now_ms: int) -> None:
        self.results = dating.dated_results(self.results, self.predictions, now_ms)

    def keep_period(self, since: date | None, until: date | None) -> None:
        if not since and not until:
            return
        times = dating.match_times(self.results, self.predictions)
        kept = times.filter(dating.in_period(pl.col("time"), since, until))["match_id"]
        self.notes += notes.about_period(times["time"], kept.len())
        self._change_all(lambda frame: frame.filter(pl.col("match_id").is_in(kept.implode())))
        # A bad row that can't be dated may belong to the period, so it still counts.
        self.rejects = self.rejects.join(times, on="match_id", how="left", maintain_order="left").filter(
            dating.in_period(pl.coalesce("time", "kickoff"), since, until).fill_null(True)
        )

    def _partitions(self, wanted: Callable[[SourceTable], bool]) -> list[int]:
        return [partition for partition, table in enumerate(self._tables) if wanted(table)]

    def _change_all(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        """Apply a change to all that is valid and names a match."""
        self.predictions = change(self.predictions)
        self.results, self.written_results = change(self.results), change(self.written_results)
        self.settled_without_outcome = change(self.settled_without_outcome)
        self.result_rows, self.prices = change(self.result_rows), change(self.prices)
