"""Reading all the sources of a request as one history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, starmap

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.settlement.actions import Action
from scorer.service.sources import column_notes, dating, notes
from scorer.service.sources.aliases import read_aliases
from scorer.service.sources.columns import find_column, no_forecast
from scorer.service.sources.counts import RowCounts, count_rows
from scorer.service.sources.files import read_file
from scorer.service.sources.layouts import PRICES
from scorer.service.sources.notes import Note
from scorer.service.sources.request import Source, SourceRequest, is_database
from scorer.service.sources.rows import read_rows
from scorer.service.sources.spelling import AmbiguousDateError
from scorer.service.sources.table import SourceTable
lazy from scorer.service.sources.database import read_database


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


def read_history(request: SourceRequest, now_ms: int, needs_forecasts: bool = True) -> History:
    read = [(source, table) for source in request.each_source() for table in _read(source)]
    names: list[str] = []
    for number, (_, table) in enumerate(read, 1):  # One file may be given as predictions and as results.
        names.append(f"{table.name} (source {number})" if table.name in names else table.name)
    read = [(source, replace(table, name=name)) for (source, table), name in zip(read, names, strict=True)]
    tables = [table for _, table in read]
    _check_maps(request, read)
    if needs_forecasts and not any(table.plan.has_forecast for table in tables):
        raise ScorerError(f"{tables[0].name} {no_forecast(tables[0].plan)}")
    # An audit with no result and no period places nothing in time, so it need not stop for a date.
    dates_matter = any(
        (not needs_forecasts, request.since, request.until, *(table.plan.has_result for table in tables))
    )
    parts, date_notes = [], list[Note]()
    for partition, (source, table) in enumerate(read):
        try:
            parts.append(read_rows(table, partition, source.results_only, request.date_order, now_ms))
        except AmbiguousDateError as error:
            if dates_matter:
                raise
            date_notes.append(
                Note("info", str(error), "Day first was taken, as no result depends on it yet.")
            )
            parts.append(read_rows(table, partition, source.results_only, "dmy", now_ms))
    predictions = pl.concat(part.predictions for part in parts)
    as_written = pl.concat(part.results for part in parts)
    results = dating.dated_results(as_written, predictions, now_ms)
    rejects = pl.concat(part.rejects for part in parts)
    without_outcome = pl.concat(part.settled_without_outcome for part in parts)
    result_rows = pl.concat(part.result_rows for part in parts)
    if request.since or request.until:
        times = dating.match_times(results, predictions)
        kept = times.filter(dating.in_period(pl.col("time"), request.since, request.until))["match_id"]
        date_notes += notes.about_period(times["time"], kept.len())
        predictions, as_written, results, without_outcome, result_rows = (
            frame.filter(pl.col("match_id").is_in(kept.implode()))
            for frame in (predictions, as_written, results, without_outcome, result_rows)
        )
        # A bad row that can't be dated may belong to the period, so it still counts.
        rejects = rejects.join(times, on="match_id", how="left", maintain_order="left").filter(
            dating.in_period(pl.coalesce("time", "kickoff"), request.since, request.until).fill_null(True)
        )
    hits = [part.stored_hits for part in parts if part.stored_hits is not None]
    listed = [part.results for part, table in zip(parts, tables, strict=True) if not table.plan.has_forecast]
    return History(
        predictions,
        results,
        rejects.select("source", "line", "kind", "reason", "detail", "match_id", "model"),
        rejects.select("kind", "match_id", "record"),
        {
            name: {field: pick.path.strip() for field, pick in table.plan.picks.items()}
            for name, table in zip(names, tables, strict=True)
        },
        [
            *column_notes.about_models(tables, predictions),
            *column_notes.about_joining(tables),
            *chain.from_iterable(starmap(column_notes.about_unread, read)),
            *chain.from_iterable(starmap(column_notes.about_empty_paths, read)),
            *chain.from_iterable(map(column_notes.about_class_numbers, tables if rejects.height else ())),
            *chain.from_iterable(map(column_notes.about_rounded_ids, tables)),
            *notes.about_1970(predictions, results),
            *notes.about_conflicts(names, as_written),
            *notes.about_missing_outcomes(names, without_outcome),
            *notes.about_undated(results),
            *date_notes,
        ],
        pl.concat(hits) if hits else None,
        pl.concat(listed)["match_id"].unique() if listed else None,
        {
            name: count_rows(
                part.row_count,
                predictions["offset"].filter(predictions["partition"] == partition),
                result_rows.filter(partition=partition)["offset"],
                rejects.filter(source=name)["line"],
            )
            for partition, (name, part) in enumerate(zip(names, parts, strict=True))
        },
        PRICES.to_frame(),
        read_aliases(request.aliases) if request.aliases else {},
        [],
    )


def _read(source: Source) -> list[SourceTable]:
    if not is_database(source.location):
        return read_file(source)

    return [read_database(source)]


def _check_maps(request: SourceRequest, read: Sequence[tuple[Source, SourceTable]]) -> None:
    """A mapped column may be missing from some sources, but one that is in none is a mistake."""
    for flag, field_map in (("--map", request.field_map), ("--results-map", request.results_map)):
        tables = [table for source, table in read if source.results_only or flag == "--map"]
        for name, path in field_map.items():
            if path and not any(find_column(table.plan.header, path) for table in tables):
                found = (
                    f"{tables[0].name} has no such column. {tables[0].plan.listing()}"
                    if tables
                    else "no --results."
                )
                raise ScorerError(f"{flag} {name}={path}: {found}")
