"""Signs that a source's columns were misread, each with the option to try."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.columns import no_forecast
from scorer.service.sources.notes import Note
from scorer.service.sources.request import Source
from scorer.service.sources.table import SourceTable
from scorer.service.wording import counted, listed

# Without these the scores are of something else; without the others they only say less.
_VITAL = (("match_id",), ("model",), fields.PROBABILITIES)
_USEFUL = (("label",), ("predicted_at",), ("kickoff",), fields.ODDS)
_SAMPLED_IDS = 1000


def about_models(tables: Sequence[SourceTable], predictions: pl.DataFrame) -> Iterator[Note]:
    """With no model column, several models pass for one. Files in different folders may share a stem."""
    partitions = defaultdict(list)
    for partition, table in enumerate(tables):
        if table.plan.has_forecast and "model" not in table.plan.picks and not table.plan.has_bookmakers:
            partitions[table.stem].append(partition)
    for stem, alike in partitions.items():
        ids = predictions["match_id"].filter(predictions["partition"].is_in(alike))
        if repeats := ids.len() - ids.n_unique():
            rename = " Otherwise give each model's file a name of its own." if len(alike) > 1 else ""
            yield Note(
                "critical",
                f"There is no model column in {listed([tables[each].name for each in alike])}, yet match ids "
                f"repeat in {counted(repeats, 'row')}. All rows are taken as the model {stem!r}, "
                "so each match counts once.",
                f"If a column names the model, try {tables[alike[0]].plan.suggestion('--map', ['model'])}.{rename}",
            )


def about_joining(tables: Sequence[SourceTable]) -> Iterator[Note]:
    forecasts = [table for table in tables if table.plan.has_forecast]
    if not forecasts:
        return
    by_id = any("match_id" in table.plan.picks for table in forecasts)
    for table in tables:
        if not table.plan.has_forecast and by_id != ("match_id" in table.plan.picks):
            lacking, flag = (table, "--results-map") if by_id else (forecasts[0], "--map")
            yield Note(
                "warning",
                f"{lacking.name} has no match ids, but {(forecasts[0] if by_id else table).name} has, "
                "so their rows can't join.",
                f"Try {lacking.plan.suggestion(flag, ['match_id'])}, "
                "or --map match_id= to key both by date and teams.",
            )
    if not any(table.plan.has_result for table in tables):
        plan = forecasts[0].plan
        names = fields.GOALS if all(map(plan.lookalike, fields.GOALS)) else ["outcome"]
        yield Note(
            "info",
            "No source has a column of outcomes or goals.",
            f"Add --results SOURCE or, if the columns hold them, {plan.suggestion('--map', names)}.",
        )


def about_unread(source: Source, table: SourceTable) -> Iterator[Note]:
    """Point out columns that were not read, though they seem to hold a field."""
    plan = table.plan
    if not source.results_only and not plan.has_forecast and len(plan.header) > len(plan.positions):
        yield Note("warning", f"Only results were read from {table.name}.", f"It {no_forecast(plan)}")
    if not plan.has_forecast or plan.has_bookmakers:
        return
    taken = plan.picks.keys() | source.field_map.keys()
    groups = [
        group
        for group in (*_VITAL, *_USEFUL)
        if not taken.intersection(group) and all(map(plan.lookalike, group))
    ]
    if names := [name for group in groups for name in group]:
        yield Note(
            "warning" if groups[0] in _VITAL else "info",
            f"{table.name} has columns that were not read, but look like {', '.join(names)}.",
            f"If they are, add {plan.suggestion('--map', names)}.",
        )


def about_empty_paths(source: Source, table: SourceTable) -> Iterator[Note]:
    """No header tells whether a nested path is mistyped."""
    for name, pick in table.plan.picks.items():
        if pick.steps and table.cells.height and not table.cells[name].count():
            yield Note(
                "warning",
                f"No row of {table.name} has a value at {pick.path}, which was taken for {name}.",
                f"Check the path in {source.flag('map')}.",
            )


def about_class_numbers(table: SourceTable) -> Iterator[Note]:
    """A classifier's 0, 1 and 2 would pass in part, as the 1 and 2 of a betting slip."""
    for name in filter(table.plan.picks.__contains__, ("label", "outcome")):
        found = set(values.as_text(table.cells[name].unique()).drop_nulls())
        if "0" in found and len(found) > 1 and found <= {"-1", "0", "1", "2", "3"}:
            yield Note(
                "critical",
                f"The column {table.plan.picks[name].path!r} of {table.name} numbers the outcomes "
                f"{', '.join(sorted(found))}. 1 was read as home and 2 as away, and the others were rejected, "
                "so the scores are likely to be wrong.",
                "Write home, draw and away, or H, D and A, or 1, X and 2.",
            )


def about_rounded_ids(table: SourceTable) -> Iterator[Note]:
    """A spreadsheet saves 123456789012 as 1.23457E+11, so that different matches share an id."""
    if "match_id" in table.cells.columns:
        ids = values.as_text(table.cells["match_id"].head(_SAMPLED_IDS))
        if example := next(iter(ids.filter(ids.str.contains(r"^[0-9][.,][0-9]+[eE]\+?[0-9]{2}$"))), None):
            yield Note(
                "critical",
                f"{table.name} has match ids such as {example}, which have lost digits, "
                "so different matches may pass for one.",
                "Export it again with the ids as text.",
            )
