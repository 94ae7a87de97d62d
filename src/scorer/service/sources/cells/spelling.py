"""Cells as people and spreadsheets write them, respelled as the validator reads them.

Whatever is not understood stays as it is, for the validator to reject with its reason.
"""

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.cells import dates
from scorer.service.sources.cells.class_numbers import with_named_classes
from scorer.service.sources.cells.numbers import NO_WORD, given, plain_numbers, without_decimal_point
from scorer.service.sources.cells.outcome_words import plain_outcomes, plain_statuses
from scorer.service.sources.cells.teams import teams_of
from scorer.service.sources.layouts import SELECTION, TIP
from scorer.service.sources.request import DateOrder
from scorer.service.sources.selections import one_row_for_each_forecast
from scorer.service.sources.table import SourceTable

_NUMBERS = (*fields.PROBABILITIES, *fields.ODDS, *fields.GOALS, *TIP, "confidence", "probability")
_WORDS = ("label", "model_version", "outcome", "status", "revision")


def respelled(table: SourceTable, date_order: DateOrder | None, timezone: str | None) -> pl.DataFrame:
    cells, plan = table.cells, table.plan
    # JSON under our own names holds events, and gets the verdicts that a worker would give.
    holds_events = table.is_json and plan.has("match_id") and not (plan.guessed or plan.has(*SELECTION))
    if date_order or plan.layout.date_order or not holds_events:
        cells = _plain_cells(_without_totals(cells))
        cells = _standard_times(table, cells, date_order)
    cells = _local_times(table, cells, timezone)
    if "fixture" in cells.columns and not plan.has(*fields.TEAMS):
        cells = cells.with_columns(teams_of(cells["fixture"]))
    if {"country", "competition"} <= set(cells.columns):  # Several countries have a Super League.
        names = (values.as_text(cells[name]) for name in ("country", "competition"))
        cells = cells.with_columns(competition=pl.concat_str(names, separator=" ", ignore_nulls=True))
    if not holds_events:
        cells = _plain_forecasts(table, cells)
    return with_named_classes(cells, plan.source.class_order) if plan.source.class_order else cells


def _plain_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """A clean column, which is the usual case, costs one pass."""
    plain = []
    for column in (column for column in cells if column.dtype == pl.String):
        if column.name.partition(" ")[0] in _NUMBERS:
            numbers = column.cast(pl.Float64, strict=False)
            plain.append(numbers if numbers.null_count() == column.null_count() else plain_numbers(column))
        elif column.name in _WORDS and column.is_in(NO_WORD).any():
            plain.append(given(column, NO_WORD))
        elif column.name == "match_id":
            plain.append(without_decimal_point(column))
    return cells.with_columns(plain)


def _without_totals(cells: pl.DataFrame) -> pl.DataFrame:
    """Drop a row near the end whose only name or date is the word Total."""
    named = (*fields.NAMES, "fixture", "kickoff")
    words = [pl.col(name).cast(pl.String) for name in cells.columns if name in named]
    joined = pl.concat_str(pl.lit(""), *words, ignore_nulls=True)
    totals = cells.tail(5).filter(joined.str.contains(r"(?i)^\s*(grand )?totals?[:\s]*$"))["offset"]
    return cells.filter(~pl.col("offset").is_in(totals.implode())) if totals.len() else cells


def _standard_times(table: SourceTable, cells: pl.DataFrame, order: DateOrder | None) -> pl.DataFrame:
    """One order of day and month holds for all of a table's columns."""
    written = [
        given(column, NO_WORD)
        for column in cells
        if column.name in fields.TIMES
        and column.dtype == pl.String
        and not column.str.contains(dates.STANDARD_TIME).all()
    ]
    if written:
        lines = pl.concat([cells["offset"]] * len(written))
        order = order or dates.date_order(table.name, pl.concat(written), lines, table.plan.layout.date_order)
        cells = cells.with_columns(dates.standard_times(column, order) for column in written)
    return cells.with_columns(dates.days_as_days(cells["kickoff"])) if "kickoff" in cells.columns else cells


def _local_times(table: SourceTable, cells: pl.DataFrame, timezone: str | None) -> pl.DataFrame:
    plan = table.plan
    zones = {name: timezone for name in fields.TIMES if name in cells.columns}
    named = {name: plan.picks[name].path for name in zones}
    if plan.has("kickoff", "time"):
        cells = cells.with_columns(dates.at_clock(cells["kickoff"], cells["time"]))
        zones["kickoff"], named["kickoff"] = plan.layout.timezone or timezone, plan.picks["time"].path
    return cells.with_columns(
        values.in_zone(cells[name], zone)
        for name, zone in zones.items()
        if zone and "utc" not in named[name].lower()
    )


def _plain_forecasts(table: SourceTable, cells: pl.DataFrame) -> pl.DataFrame:
    teams = [cells[name] for name in fields.TEAMS] if set(fields.TEAMS) <= set(cells.columns) else []
    cells = cells.with_columns(
        plain_outcomes(cells[name], teams, as_result=name == "outcome")
        for name in ("label", "outcome")
        if cells.schema.get(name) == pl.String
    )
    if cells.schema.get("status") == pl.String:
        cells = cells.with_columns(plain_statuses(cells["status"]))
    if table.plan.has(*SELECTION):
        cells = one_row_for_each_forecast(cells, teams)
    if table.plan.has(*TIP) and "label" not in cells.columns:
        home, away = (values.as_text(cells[name]) for name in TIP)
        return cells.with_columns(label=home + "-" + away)
    if "label" in table.plan.guessed and table.plan.has(*fields.PROBABILITIES):
        # Beside probabilities, a pick such as "no bet" is a side matter, and costs no row.
        label = values.as_text(cells["label"])
        is_readable = values.looked_up(label, fields.read_label).is_not_null() | label.is_in(["-1", "0", "3"])
        return cells.with_columns(label=pl.when(is_readable).then(label))
    return cells
