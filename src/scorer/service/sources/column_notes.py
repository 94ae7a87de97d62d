"""What a report must say about how its sources' columns were read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from scorer.scoring.events import values
from scorer.service.sources.layouts import is_bookmakers
from scorer.service.sources.notes import Note
from scorer.service.sources.table import SourceTable
from scorer.service.wording import counted, listed

_SAMPLED_IDS = 1000


def about_columns(tables: Sequence[SourceTable], predictions: pl.DataFrame) -> Iterator[Note]:
    yield from _about_models(tables, predictions)
    yield from _about_guesses(tables)
    for table in tables:
        yield from table.plan.notes
        if table.origin:
            yield Note("info", f"{table.name} was read as {table.origin} writes it.", "No --map is needed.")
        yield from _about_unscored(table)
        yield from _about_empty_paths(table)
        yield from _about_rounded_ids(table)
    if any(table.plan.has_forecast for table in tables) and not any(
        table.plan.has_result for table in tables
    ):
        yield Note(
            "info",
            "No source has a column of outcomes or goals.",
            f"Add --results SOURCE or, if a column holds them, {tables[0].plan.suggestion(['outcome'])}.",
        )


def _about_models(tables: Sequence[SourceTable], predictions: pl.DataFrame) -> Iterator[Note]:
    """With no model column, several models pass for one. Files in different folders may share a stem."""
    partitions = defaultdict(list)
    for partition, table in enumerate(tables):
        if table.plan.has_own_forecast and not table.plan.has("model"):
            partitions[table.stem].append(partition)
    for stem, alike in partitions.items():
        rows = predictions.select("match_id", "model", "predicted_at").filter(
            predictions["partition"].is_in(alike)
        )
        if rows["match_id"].n_unique() == rows.height:
            continue
        # Rows with different times are one model's updates, if they are in one file.
        if repeats := rows.height - (rows if len(alike) == 1 else rows.drop("predicted_at")).n_unique():
            rename = " Otherwise give each model's file a name of its own." if len(alike) > 1 else ""
            yield Note(
                "critical",
                f"There is no model column in {listed([tables[each].name for each in alike])}, yet match ids "
                f"repeat in {counted(repeats, 'row')}. All rows are taken as the model {stem!r}, "
                "so each match counts once.",
                f"If a column names the model, try {tables[alike[0]].plan.suggestion(['model'])}.{rename}",
            )


def _about_guesses(tables: Sequence[SourceTable]) -> Iterator[Note]:
    sources = defaultdict(list)
    for table in tables:
        if choices := [f"{name} from {table.plan.picks[name].path.strip()!r}" for name in table.plan.guessed]:
            sources[", ".join(choices)].append(table.name)
    for choices_made, names in sources.items():
        yield Note(
            "info",
            f"Going by names and values, these were taken in {listed(names)}: {choices_made}.",
            "If one is wrong, name the right column with --map FIELD=COLUMN, or none with --map FIELD=.",
        )


def _about_unscored(table: SourceTable) -> Iterator[Note]:
    plan = table.plan
    if plan.source.results_only:
        return
    if not plan.has_forecast and len(plan.header) > len(plan.positions) and not table.origin:
        yield Note(
            "warning",
            f"Only results were read from {table.name}. {plan.listing()}",
            f"If it holds a forecast, add {plan.suggestion(['label'])}. If not, give it with --results.",
        )
    bookmakers = [name.partition(" of ")[2] for name in plan.picks if is_bookmakers(name)][::3]
    if bookmakers and plan.has_own_forecast:
        yield Note(
            "info",
            f"The forecast in {table.name} was scored, and not the odds of {listed(bookmakers)}.",
            f"To measure it against one of them, add --market {bookmakers[0]}.",
        )


def _about_empty_paths(table: SourceTable) -> Iterator[Note]:
    """No header tells whether a nested path is mistyped."""
    for name, pick in table.plan.picks.items():
        if "." in pick.path and table.cells.height and not table.cells[name].count():
            yield Note(
                "warning",
                f"No row of {table.name} has a value at {pick.path}, which was taken for {name}.",
                f"Check the path in {table.plan.source.flag('map')}.",
            )


def _about_rounded_ids(table: SourceTable) -> Iterator[Note]:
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
