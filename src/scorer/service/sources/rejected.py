"""Rejected rows, each with its cause, its match and model where they can be read, and its content."""

from collections.abc import Sequence

import polars as pl

from scorer.scoring.events import values
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE
from scorer.service.sources.table import SourceTable

# `record` is what to send so that a worker rejects the row too.
REJECTED_ROWS = pl.Schema(
    {
        **dict.fromkeys(("source", "kind", "reason", "detail", "match_id", "model", "record"), pl.String),
        **dict.fromkeys(("line", "kickoff"), pl.Int64),
    }
)
_KEPT_CHARACTERS = 1024  # Of a rejected cell: enough to be rejected again, and to fit in any request.


def invalid_rows(kind: Kind, raw: pl.DataFrame, rejects: pl.DataFrame) -> pl.DataFrame:
    if rejects.is_empty():
        return REJECTED_ROWS.to_frame()
    why = rejects.select("offset", "reason", "detail", named_match="match_id", named_model="model")
    # A bookmakers' row gives a prediction for each of them.
    rows = why.unique("offset", keep="first").join(raw.unique("offset", keep="first"), on="offset")
    # As text, because JSON has no NaN.
    text = rows.select(
        values.as_text(rows[name]).str.head(_KEPT_CHARACTERS) for name in raw.columns if name not in PLACE
    )
    return rows.select(
        "reason",
        "detail",
        kind=pl.lit(kind),
        line="offset",
        match_id="named_match",
        model="named_model",
        kickoff=values.as_time(text["kickoff"]) if "kickoff" in text.columns else pl.lit(None, pl.Int64),
        record=text.select(pl.struct(pl.all()).struct.json_encode()).to_series(),
    )


def unreadable_rows(table: SourceTable) -> pl.DataFrame:
    kind = "prediction" if table.plan.has_forecast else "result"
    text = pl.col("text").str.head(_KEPT_CHARACTERS).str.replace_all(r"[\r\n]", " ")
    record = pl.format("Unreadable line {}: {}", "offset", text)
    return table.unreadable.select("reason", "detail", kind=pl.lit(kind), line="offset", record=record)


def one_for_each_line(source: str, rejects: Sequence[pl.DataFrame]) -> pl.DataFrame:
    every = pl.concat([REJECTED_ROWS.to_frame(), *rejects], how="diagonal")
    return every.with_columns(source=pl.lit(source)).unique("line", keep="first").sort("line")
