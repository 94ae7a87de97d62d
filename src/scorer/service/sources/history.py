"""Reading all the sources of a request as one history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.settlement.actions import Action
from scorer.service.sources import checks, column_notes, notes
from scorer.service.sources.cells.dates import AmbiguousDateError
from scorer.service.sources.counts import RowCounts, count_rows
from scorer.service.sources.doubts import DoubtError, UnclearSourceError
from scorer.service.sources.matching.aliases import read_aliases
from scorer.service.sources.matching.joining import JoinedFixture
from scorer.service.sources.matching.merging import Merged
from scorer.service.sources.notes import Note
from scorer.service.sources.readers.files import Pipes, read_file
from scorer.service.sources.request import SourceRequest, is_database
from scorer.service.sources.rows import SourceEvents, read_rows
from scorer.service.sources.table import SourceTable
lazy from scorer.service.sources.readers.database import read_database

_MOST_DOUBTS = 8


@dataclass(frozen=True)
class History:
    """Validated events. An event's `partition` is its source's index in `columns`, and `offset` its line."""

    predictions: pl.DataFrame
    results: pl.DataFrame
    rejects: pl.DataFrame  # source (a key of `columns`), line, kind, reason, detail, match_id, model
    rejected_records: pl.DataFrame  # kind, match_id, record: the same rows, as they are sent
    columns: dict[str, dict[str, str]]  # For each source, the column taken for each field.
    notes: list[Note]
    stored_hits: pl.DataFrame | None  # partition, offset, hit
    listed_matches: pl.Series | None  # The ids in the sources of results alone, whatever the period.
    row_counts: dict[str, RowCounts]  # For each source.
    prices: pl.DataFrame  # bookmaker, match_id and the three odds, of bookmakers that are not models.
    aliases: dict[str, str]
    actions: list[Action]  # Those of an export.
    joined_by_teams: list[JoinedFixture]


def read_history(request: SourceRequest, now_ms: int, needs_forecasts: bool = True) -> History:
    read = partial(_read_history, pipes={}, now_ms=now_ms, needs_forecasts=needs_forecasts)
    try:
        return read(request)
    except DoubtError as doubt:
        raise _refusal(doubt, request, read) from None


def _refusal(
    doubt: DoubtError, request: SourceRequest, read: Callable[[SourceRequest], History]
) -> ScorerError:
    """Answer each doubt in the likeliest way, and offer the answers only if they then read the sources."""
    causes: list[str] = []
    while str(doubt) not in causes and len(causes) < _MOST_DOUBTS:
        causes.append(str(doubt))
        request = doubt.answered(request)
        try:
            history = read(request)
        except DoubtError as another:
            doubt = another
        except ScorerError as error:
            return ScorerError(f"{causes[0]} With the likeliest answer to that: {error}")
        else:
            if history.rejects.height < history.predictions.height + history.results.height:
                return UnclearSourceError("\n".join(causes), request)
    return ScorerError(causes[0])


def _read_history(request: SourceRequest, pipes: Pipes, now_ms: int, needs_forecasts: bool) -> History:
    tables = _tables(request, pipes)
    checks.check_tables(request, tables, needs_forecasts)
    aliases = read_aliases(request.aliases, pipes) if request.aliases else {}
    # An audit with no result and no period places nothing in time, so it need not stop for a date.
    dates_matter = any(
        (not needs_forecasts, request.since, request.until, *(table.plan.has_result for table in tables))
    )
    parts = [
        _events(table, partition, request, now_ms, dates_matter) for partition, table in enumerate(tables)
    ]
    names = [table.name for table in tables]
    merged = Merged(tables, parts)
    joins = merged.join_by_teams({*aliases, *aliases.values()})
    merged.let_results_decide(aliases)
    listed = merged.listed_matches()
    merged.date_results(now_ms)
    merged.keep_period(request.since, request.until)
    predictions, results, rejects = merged.predictions, merged.results, merged.rejects
    hits = [part.stored_hits for part in parts if part.stored_hits is not None]
    return History(
        predictions=predictions,
        results=results,
        rejects=rejects.select("source", "line", "kind", "reason", "detail", "match_id", "model"),
        rejected_records=rejects.select("kind", "match_id", "record"),
        columns={
            table.name: {name: pick.path.strip() for name, pick in table.plan.picks.items()}
            for table in tables
        },
        notes=[
            *column_notes.about_columns(tables, predictions),
            *checks.about_joining(tables),
            *(note for part in parts for note in part.notes),
            *merged.notes,
            *notes.about_1970(predictions, results),
            *notes.about_conflicts(names, merged.written_results),
            *notes.about_shootouts(names, results),
            *notes.about_missing_outcomes(names, merged.settled_without_outcome),
            *notes.about_undated(results),
        ],
        stored_hits=pl.concat(hits) if hits else None,
        listed_matches=listed,
        row_counts=_row_counts(names, parts, merged),
        prices=merged.prices.unique(["bookmaker", "match_id"], keep="last", maintain_order=True),
        aliases=aliases,
        actions=[action for table in tables for action in table.actions],
        joined_by_teams=joins.listing(),
    )


def _tables(request: SourceRequest, pipes: Pipes) -> list[SourceTable]:
    """Give each table a name of its own: one file may be given as predictions and as results."""
    tables: dict[str, SourceTable] = {}
    for source in request.each_source():
        for table in [read_database(source)] if is_database(source.location) else read_file(source, pipes):
            name = f"{table.name} (source {len(tables) + 1})" if table.name in tables else table.name
            tables[name] = replace(table, name=name)
    return list(tables.values())


def _events(
    table: SourceTable, partition: int, request: SourceRequest, now_ms: int, dates_matter: bool
) -> SourceEvents:
    try:
        return read_rows(table, partition, request, now_ms)
    except AmbiguousDateError as error:
        if dates_matter:
            raise
        events = read_rows(table, partition, replace(request, date_order="dmy"), now_ms)
        events.notes.append(Note("info", str(error), "Day first was taken, as no result depends on it yet."))
        return events


def _row_counts(names: Sequence[str], parts: Sequence[SourceEvents], merged: Merged) -> dict[str, RowCounts]:
    return {
        name: count_rows(
            part.row_count,
            merged.predictions["offset"].filter(merged.predictions["partition"] == partition),
            merged.result_rows.filter(partition=partition)["offset"],
            merged.rejects.filter(source=name)["line"],
        )
        for partition, (name, part) in enumerate(zip(names, parts, strict=True))
    }
