"""The rules by which a table's rows become predictions and results."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from scorer.scoring.events import fields, values
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE
from scorer.scoring.events.validate import validate
from scorer.service.sources import rejected
from scorer.service.sources.bookmakers import PRICES, Books
from scorer.service.sources.cells.class_numbers import refuse_class_numbers
from scorer.service.sources.cells.numbers import FLAGS
from scorer.service.sources.cells.spelling import respelled
from scorer.service.sources.columns import PREDICTION_FIELDS, SETTLING_FIELDS
from scorer.service.sources.doubts import DoubtError
from scorer.service.sources.notes import Note, about_local_kickoffs
from scorer.service.sources.request import SourceRequest
from scorer.service.sources.table import SourceTable


@dataclass(frozen=True)
class SourceEvents:
    predictions: pl.DataFrame
    results: pl.DataFrame
    rejects: pl.DataFrame  # One for each bad row, even if both its prediction and its result are bad.
    stored_hits: pl.DataFrame | None
    settled_without_outcome: pl.DataFrame  # match_id, partition and offset.
    result_rows: pl.DataFrame  # The same, of rows with a result and no prediction.
    prices: pl.DataFrame
    row_count: int
    notes: list[Note]


def read_rows(table: SourceTable, partition: int, request: SourceRequest, now_ms: int) -> SourceEvents:
    plan = table.plan
    cells = respelled(table, request.date_order, request.timezone)
    if not table.is_json:
        cells = _where(cells, _any_given(cells, (name for name in cells.columns if name != "offset")))
    row_count = cells.height + table.unreadable.height
    cells = cells.with_columns(
        match_id=_match_ids(table, cells),
        received_at=pl.lit(None, pl.Int64),
        partition=pl.lit(partition, pl.Int32),
    )
    books = Books(cells)
    if plan.scores_bookmakers:
        cells = books.as_models()
    settled = _settled(table, cells)
    has_result = _any_given(cells, SETTLING_FIELDS)
    # A guessed time or author may stand on a result's row too.
    unsure = {"predicted_at", "model"}.intersection(plan.guessed)
    is_prediction = _any_given(cells, (name for name in PREDICTION_FIELDS if name not in unsure))
    is_result = settled.fill_null(True)
    if plan.has_forecast:
        # A row with neither is a prediction that lacks its forecast, and is rejected as one.
        is_prediction |= ~has_result
        is_result &= has_result
    predictions = _fields_of("prediction", _where(cells, is_prediction))
    if "model" not in cells.columns:
        predictions = predictions.with_columns(model=pl.lit(table.stem))
    # The odds beside a prediction are its own, and no price for other models' rows.
    own_odds = [
        pl.when(~is_prediction).then(name).alias(name) for name in fields.ODDS if name in cells.columns
    ]
    results = _fields_of("result", _where(cells.with_columns(own_odds), is_result))
    prediction_events, bad_predictions = validate("prediction", predictions, now_ms)
    is_log = table.is_json and not (is_prediction & is_result).any()
    result_events, bad_results = (
        validate("result", results, now_ms) if is_log else _table_results(results, now_ms)
    )
    if bad_predictions.height or bad_results.height:
        refuse_class_numbers(table.name, cells)
    rejects = [
        rejected.unreadable_rows(table),
        rejected.invalid_rows("prediction", predictions, bad_predictions),
        rejected.invalid_rows("result", results, bad_results),
    ]
    notes = [*books.notes(table)]
    if not request.timezone:
        notes += about_local_kickoffs(table.name, cells, prediction_events)
    return SourceEvents(
        prediction_events,
        result_events,
        rejected.one_for_each_line(table.name, rejects),
        cells.select("partition", "offset", hit=_flags(cells["hit"])) if "hit" in cells.columns else None,
        _places(cells, settled & ~has_result),
        _places(cells, is_result & ~is_prediction),
        PRICES.to_frame() if plan.scores_bookmakers else books.prices(),
        row_count,
        notes,
    )


def _places(cells: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    rows = cells.select("match_id", "partition", "offset").filter(wanted)
    return rows.with_columns(values.as_name(rows["match_id"]))


def _where(cells: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    return cells if wanted.all() else cells.filter(wanted)


def _any_given(cells: pl.DataFrame, names: Iterable[str]) -> pl.Series:
    given = pl.repeat(False, cells.height, eager=True)
    present = [cells[name] for name in names if name in cells.columns]
    numbers_first = sorted(
        present, key=lambda column: column.dtype == pl.String
    )  # They are quicker to check.
    for column in numbers_first:
        if given.all():
            break
        given |= (
            column.str.contains(r"\S").fill_null(False) if column.dtype == pl.String else column.is_not_null()
        )
    return given


def _fields_of(kind: Kind, cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(*(name for name in fields.FIELDS[kind] if name in cells.columns), *PLACE)


def _match_ids(table: SourceTable, cells: pl.DataFrame) -> pl.Expr:
    """With no id column, the id is the UTC day and the teams, else the source and the row."""
    if "match_id" in cells.columns:
        return pl.col("match_id")
    line = pl.col("offset")
    has_teams = set(fields.TEAMS) <= set(cells.columns)
    if has_teams and "model" in cells.columns and "kickoff" not in cells.columns:
        # Each model's first row for these teams and this result is about one match, and so on.
        meeting = [*fields.TEAMS, *(name for name in SETTLING_FIELDS if name in cells.columns)]
        numbered = cells.with_columns(turn=pl.int_range(pl.len()).over("model", *meeting))
        line = pl.lit(numbered.select(line.first().over("turn", *meeting)).to_series())
    by_row = pl.lit(table.name[-200:] + ":") + line.cast(pl.String)
    if not has_teams or "kickoff" not in cells.columns:
        return by_row
    kickoff = cells["kickoff"]
    kickoff_ms = values.as_time(values.as_text(kickoff) if kickoff.dtype == pl.String else kickoff)
    return pl.coalesce(values.fixture_ids(kickoff_ms, *(cells[name] for name in fields.TEAMS)), by_row)


def _flags(column: pl.Series) -> pl.Series:
    return values.looked_up(values.as_text(column), lambda text: FLAGS.get(text.lower())).cast(pl.Boolean)


def _settled(table: SourceTable, cells: pl.DataFrame) -> pl.Series:
    if "settled" not in cells.columns:
        return pl.repeat(None, cells.height, dtype=pl.Boolean, eager=True)
    settled = _flags(cells["settled"])
    unclear = cells.filter(settled.is_null() & _any_given(cells, ["settled"]))
    if unclear.height:
        raise DoubtError(
            f"{table.name}, line {unclear['offset'][0]:,}: settled is {str(unclear['settled'][0])[:60]!r}; "
            "expected true or false. To go by the outcome alone, add --map settled=.",
            **table.plan.source.mapping({"settled": ""}),
        )
    return settled


def _table_results(results: pl.DataFrame, now_ms: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Keep each distinct result once, at its last row, so that the later row decides. A reject counts for each row."""
    content = [name for name in results.columns if name not in PLACE]
    ends_a_run = pl.any_horizontal(pl.col(content).ne_missing(pl.col(content).shift(-1)))
    last_row = pl.int_range(pl.len()) == pl.len() - 1
    distinct = results.filter(ends_a_run | last_row).filter(pl.struct(content).is_last_distinct())
    events, rejects = validate("result", distinct, now_ms)
    if rejects.height:
        bad = distinct.join(rejects, on="offset", how="semi")
        _, rejects = validate("result", results.join(bad, on=content, how="semi", nulls_equal=True), now_ms)
    if events["match_id"].n_unique() < events.height:  # One result may be spelled in two ways.
        events = events.filter(pl.struct(pl.exclude(*PLACE)).is_last_distinct())
    return events, rejects
