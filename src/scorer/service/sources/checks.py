"""Whether a request's tables can make a history together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields, values
from scorer.service.sources.columns import find_column, no_forecast
from scorer.service.sources.doubts import DoubtError
from scorer.service.sources.layouts import TIP
from scorer.service.sources.notes import Note
from scorer.service.sources.request import SourceRequest, paths_of
from scorer.service.sources.table import SourceTable


def check_tables(request: SourceRequest, tables: Sequence[SourceTable], needs_forecasts: bool) -> None:
    _check_maps(request, tables)
    for lacking, other in _unjoinable(tables):
        if "match_id" in lacking.plan.hints:
            raise lacking.plan.refusal(_cannot_join(lacking, other), ["match_id"])
    for forecasts, results in _pairs(tables):
        _check_guessed_ids(forecasts, results)
    if not needs_forecasts:
        return
    first = tables[0]
    if not any(table.plan.has_forecast for table in tables):
        if request.results and first.plan.has(*fields.GOALS):
            tip = {name: first.plan.picks[goals].path for name, goals in zip(TIP, fields.GOALS, strict=True)}
            raise no_forecast(first.name, replace(first.plan, hints=tip))
        if request.results and "outcome" in first.plan.guessed:
            column = first.plan.picks["outcome"].path
            raise DoubtError(
                f"{first.name} has no forecast, unless {column!r} is one.", field_map={"label": column}
            )
        raise no_forecast(first.name, first.plan)
    if "outcome" in first.plan.hints and not any(table.plan.has_result for table in tables):
        cause = (
            f"{first.name} has outcomes in {first.plan.hints['outcome']!r}, but its name does not say whose."
        )
        raise first.plan.refusal(f"{cause} If they are no results, add --map outcome=.", ["outcome"])


def _check_maps(request: SourceRequest, every: Sequence[SourceTable]) -> None:
    """A mapped column may be missing from some sources, but one that is in none is a mistake."""
    for flag, field_map in (("--map", request.field_map), ("--results-map", request.results_map)):
        tables = [table for table in every if table.plan.source.results_only or flag == "--map"]
        for name, paths in paths_of(field_map).items():
            if all(paths) and not any(
                find_column(table.plan.header, path) for table in tables for path in paths
            ):
                found = (
                    f"{tables[0].name} has no such column. {tables[0].plan.listing()}"
                    if tables
                    else "no --results."
                )
                raise ScorerError(f"{flag} {name}={paths[0]}: {found}")


def about_joining(tables: Sequence[SourceTable]) -> Iterator[Note]:
    for lacking, other in _unjoinable(tables):
        advice = f"If a column holds them, add {lacking.plan.suggestion(['match_id'])}."
        yield Note("warning", _cannot_join(lacking, other), advice)


def _pairs(tables: Sequence[SourceTable]) -> list[tuple[SourceTable, SourceTable]]:
    """Pair the first table of forecasts with each table of results alone."""
    forecasts = [table for table in tables if table.plan.has_forecast][:1]
    return [(first, table) for first in forecasts for table in tables if not table.plan.has_forecast]


def _unjoinable(tables: Sequence[SourceTable]) -> Iterator[tuple[SourceTable, SourceTable]]:
    """Yield the tables that need ids to join another, each with that other."""
    for forecasts, results in _pairs(tables):
        if not (forecasts.plan.has_teams and results.plan.has_teams):
            both_ways = ((forecasts, results), (results, forecasts))
            yield from ((table, other) for table, other in both_ways if not table.plan.has("match_id"))


def _check_guessed_ids(*tables: SourceTable) -> None:
    """Two sources may each number their matches from 1."""
    is_guessed = any("match_id" in table.plan.guessed for table in tables)
    if not is_guessed or not all(table.plan.has("match_id", "home_team") for table in tables):
        return
    ours, theirs = (
        pl.DataFrame([values.as_text(table.cells[name]) for name in ("match_id", "home_team")]).unique()
        for table in tables
    )
    known = ours.join(theirs, on="home_team", how="semi").join(theirs, on="match_id", how="semi")
    if known.join(theirs, on=known.columns, how="anti").height > known.height / 10:
        cause = (
            f"{tables[0].name} and {tables[1].name} give the same ids to different teams. Join them by teams."
        )
        raise DoubtError(cause, field_map={"match_id": ""})


def _cannot_join(lacking: SourceTable, other: SourceTable) -> str:
    return (
        f"{lacking.name} has no match ids, nor teams in common with {other.name}, so their rows can't join."
    )
