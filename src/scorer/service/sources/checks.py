"""Whether a request's tables can make a history together."""

from collections.abc import Iterator, Sequence

from scorer.errors import ScorerError
from scorer.service.sources.columns import find_column, no_forecast
from scorer.service.sources.doubts import DoubtError
from scorer.service.sources.notes import Note
from scorer.service.sources.request import SourceRequest, paths_of
from scorer.service.sources.table import SourceTable


def check_tables(request: SourceRequest, tables: Sequence[SourceTable], needs_forecasts: bool) -> None:
    _check_maps(request, tables)
    for lacking, other in _unjoinable(tables):
        if "match_id" in lacking.plan.hints:
            raise lacking.plan.refusal(_cannot_join(lacking, other), ["match_id"])
    if not needs_forecasts:
        return
    first = tables[0]
    if not any(table.plan.has_forecast for table in tables):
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


def _unjoinable(tables: Sequence[SourceTable]) -> Iterator[tuple[SourceTable, SourceTable]]:
    """Yield the tables that need ids to join another, each with that other."""
    forecasts = next((table for table in tables if table.plan.has_forecast), None)
    for results in tables:
        if (
            forecasts is None
            or results.plan.has_forecast
            or (forecasts.plan.has_teams and results.plan.has_teams)
        ):
            continue
        for lacking, other in ((forecasts, results), (results, forecasts)):
            if not lacking.plan.has("match_id"):
                yield lacking, other


def _cannot_join(lacking: SourceTable, other: SourceTable) -> str:
    return (
        f"{lacking.name} has no match ids, nor teams in common with {other.name}, so their rows can't join."
    )
