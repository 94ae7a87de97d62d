"""The rules by which a table's rows become predictions and results."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields, values
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE, time_text
from scorer.scoring.events.validate import validate
from scorer.service.sources.columns import PREDICTION_FIELDS, SETTLING_FIELDS
from scorer.service.sources.request import DateOrder
from scorer.service.sources.spelling import respelled
from scorer.service.sources.table import SourceTable

# `record` is what to send so that a worker rejects the row too.
REJECTED_ROWS = pl.Schema(
    {
        **dict.fromkeys(("source", "kind", "reason", "detail", "match_id", "model", "record"), pl.String),
        **dict.fromkeys(("line", "kickoff"), pl.Int64),
    }
)
_KEPT_CHARACTERS = 1024  # Of a rejected cell: enough to be rejected again, and to fit in any request.
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


@dataclass(frozen=True)
class SourceEvents:
    predictions: pl.DataFrame
    results: pl.DataFrame
    rejects: pl.DataFrame  # One for each bad row, even if both its prediction and its result are bad.
    stored_hits: pl.DataFrame | None
    settled_without_outcome: pl.DataFrame  # match_id, partition and offset.
    row_count: int
    result_rows: pl.DataFrame  # The match_id, partition and offset of rows with a result and no prediction.


def read_rows(
    table: SourceTable, partition: int, results_only: bool, date_order: DateOrder | None, now_ms: int
) -> SourceEvents:
    cells = respelled(table, date_order)
    if not table.is_json:
        cells = _where(cells, _any_given(cells, (name for name in cells.columns if name != "offset")))
    row_count = cells.height + table.unreadable.height
    if table.plan.layout.reshape:
        cells = table.plan.layout.reshape(cells)
    cells = cells.with_columns(
        match_id=_match_ids(table, cells),
        received_at=pl.lit(None, pl.Int64),
        partition=pl.lit(partition, pl.Int32),
    )
    settled = _settled(table, cells)
    has_result = _any_given(cells, SETTLING_FIELDS)
    is_prediction = _any_given(cells, PREDICTION_FIELDS)
    if results_only or not table.plan.has_forecast:
        is_result = settled.fill_null(True)
    else:
        # A row with neither is a prediction that lacks its forecast, and is rejected as one.
        is_prediction |= ~has_result
        is_result = has_result & settled.fill_null(True)
    predictions = _fields_of("prediction", _where(cells, is_prediction))
    if "model" not in cells.columns:
        predictions = predictions.with_columns(model=pl.lit(table.stem))
    # The odds beside a prediction are its own, and no price for other models' rows.
    own_odds = [
        pl.when(~is_prediction).then(name).alias(name) for name in fields.ODDS if name in cells.columns
    ]
    results = _fields_of("result", _where(cells.with_columns(own_odds), is_result))
    prediction_events, bad_predictions = validate("prediction", predictions, now_ms)
    result_events, bad_results = _validate_results(results, now_ms)
    rejects = [
        _unreadable_rows(table, "result" if results_only else "prediction"),
        _rejected_rows("prediction", predictions, bad_predictions),
        _rejected_rows("result", results, bad_results),
    ]
    return SourceEvents(
        prediction_events,
        result_events,
        pl.concat([REJECTED_ROWS.to_frame(), *rejects], how="diagonal")
        .with_columns(source=pl.lit(table.name))
        .unique("line", keep="first")
        .sort("line"),
        cells.select("partition", "offset", hit=_flags(cells["hit"])) if "hit" in cells.columns else None,
        _places(cells, settled & ~has_result),
        row_count,
        _places(cells, is_result & ~is_prediction),
    )


def _places(cells: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    rows = cells.select("match_id", "partition", "offset").filter(wanted)
    return rows.with_columns(values.as_text(rows["match_id"]))


def _where(cells: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    return cells if wanted.all() else cells.filter(wanted)


def _any_given(cells: pl.DataFrame, names: Iterable[str]) -> pl.Series:
    given = pl.repeat(False, cells.height, eager=True)
    present = [cells[name] for name in names if name in cells.columns]
    for column in sorted(
        present, key=lambda column: column.dtype == pl.String
    ):  # Numbers are quicker to check.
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
    by_row = pl.lit(table.name[-200:] + ":") + pl.col("offset").cast(pl.String)
    if not table.plan.has_date_and_teams:
        return by_row
    kickoff = cells["kickoff"]
    day = time_text(
        pl.lit(values.as_time(values.as_text(kickoff) if kickoff.dtype == pl.String else kickoff))
    )
    teams = (
        pl.lit(values.as_text(cells[name]))
        .str.normalize("NFC")
        .str.to_lowercase()
        .str.replace_all(r"[\s/]+", "-")
        for name in fields.TEAMS
    )
    return pl.coalesce(pl.concat_str(day.str.head(10), *teams, separator="_"), by_row)


def _flags(column: pl.Series) -> pl.Series:
    return values.looked_up(values.as_text(column), lambda text: _FLAGS.get(text.lower())).cast(pl.Boolean)


def _settled(table: SourceTable, cells: pl.DataFrame) -> pl.Series:
    if "settled" not in cells.columns:
        return pl.repeat(None, cells.height, dtype=pl.Boolean, eager=True)
    settled = _flags(cells["settled"])
    unclear = cells.filter(settled.is_null() & _any_given(cells, ["settled"]))
    if unclear.height:
        raise ScorerError(
            f"{table.name}, line {unclear['offset'][0]:,}: settled is {str(unclear['settled'][0])[:60]!r}; "
            "expected true or false. To go by the outcome alone, add --map settled=."
        )
    return settled


def _validate_results(results: pl.DataFrame, now_ms: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Validate each distinct result once, as every model's row repeats it. A reject counts for each row."""
    content = [name for name in results.columns if name not in PLACE]
    ends_a_run = pl.any_horizontal(pl.col(content).ne_missing(pl.col(content).shift(-1)))
    last_row = pl.int_range(pl.len()) == pl.len() - 1
    distinct = results.filter(ends_a_run | last_row).filter(pl.struct(content).is_last_distinct())
    events, rejects = validate("result", distinct, now_ms)
    if rejects.height:
        bad = distinct.join(rejects, on="offset", how="semi")
        _, rejects = validate("result", results.join(bad, on=content, how="semi", nulls_equal=True), now_ms)
    return events, rejects


def _rejected_rows(kind: Kind, raw: pl.DataFrame, rejects: pl.DataFrame) -> pl.DataFrame:
    if rejects.is_empty():
        return REJECTED_ROWS.to_frame()
    rows = rejects.select("offset", "reason", "detail").join(raw, on="offset")
    # As text, because JSON has no NaN.
    text = rows.select(
        values.as_text(rows[name]).str.head(_KEPT_CHARACTERS) for name in raw.columns if name not in PLACE
    )
    return rows.select(
        "reason",
        "detail",
        kind=pl.lit(kind),
        line="offset",
        match_id=text["match_id"],
        model=text["model"] if "model" in text.columns else pl.lit(None, pl.String),
        kickoff=values.as_time(text["kickoff"]) if "kickoff" in text.columns else pl.lit(None, pl.Int64),
        record=text.select(pl.struct(pl.all()).struct.json_encode()).to_series(),
    )


def _unreadable_rows(table: SourceTable, kind: Kind) -> pl.DataFrame:
    text = pl.col("text").str.head(_KEPT_CHARACTERS).str.replace_all(r"[\r\n]", " ")
    record = pl.format("Unreadable line {}: {}", "offset", text)
    return table.unreadable.select("reason", "detail", kind=pl.lit(kind), line="offset", record=record)
