"""The shape of valid events, and the way back to the spelling that producers use."""

import numpy as np
import polars as pl

from scorer.scoring.events import fields
from scorer.scoring.events.fields import Kind

# An event's place, in order of precedence.
PLACE = pl.Schema({"received_at": pl.Int64, "partition": pl.Int32, "offset": pl.Int64})
REJECTS = pl.Schema(PLACE | dict.fromkeys(("reason", "detail", "match_id", "model"), pl.String()))

_COMMON: dict[str, pl.DataType] = {
    "kickoff": pl.Int64(),
    "kickoff_is_day": pl.Boolean(),
    **dict.fromkeys(("competition", *fields.TEAMS), pl.String()),
    **dict.fromkeys(fields.ODDS, pl.Float64()),
    **PLACE,
}
_PREDICTION: dict[str, pl.DataType] = {
    "match_id": pl.String(),
    "model": pl.String(),
    **dict.fromkeys(fields.PROBABILITIES, pl.Float64()),
    "label": pl.UInt8(),
    "confidence": pl.Float64(),
    "predicted_at": pl.Int64(),
}
_RESULT: dict[str, pl.DataType] = {
    "match_id": pl.String(),
    "status": pl.UInt8(),
    "outcome": pl.UInt8(),
    **dict.fromkeys(fields.GOALS, pl.Int32()),
    "revision": pl.Float64(),
    "reported_at": pl.Int64(),
    fields.EDIT: pl.Float64(),
}
SCHEMAS: dict[Kind, pl.Schema] = {
    "prediction": pl.Schema(_PREDICTION | _COMMON),
    "result": pl.Schema(_RESULT | _COMMON),
}


def places(count: int, received_at: int | None, first_offset: int = 1, partition: int = 0) -> pl.DataFrame:
    """Return the places of `count` records that arrived together."""
    return pl.DataFrame(
        [
            pl.Series("received_at", [received_at], pl.Int64).new_from_index(0, count),
            pl.Series("partition", np.full(count, partition, np.int32)),
            pl.Series("offset", np.arange(first_offset, first_offset + count, dtype=np.int64)),
        ]
    )


def absent(name: str, dtype: pl.DataType, count: int) -> pl.Series:
    return pl.Series(name, [None], dtype).new_from_index(0, count)


def time_text(epoch_ms: pl.Expr) -> pl.Expr:
    return epoch_ms.cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")


def spelled(code: pl.Expr, words: tuple[str, ...] | dict[int, str]) -> pl.Expr:
    mapping = words if isinstance(words, dict) else dict(enumerate(words))
    return code.replace_strict(mapping, default=None, return_dtype=pl.String)


def as_records(kind: Kind, events: pl.DataFrame) -> pl.DataFrame:
    """Spell events as a producer would, so that validating them gives the same events."""
    kickoff = time_text(pl.col("kickoff"))
    spellings = {
        "label": spelled(pl.col("label"), fields.LABELS),
        "status": spelled(pl.col("status"), fields.STATUSES),
        "outcome": spelled(pl.col("outcome"), fields.OUTCOMES),
        "predicted_at": time_text(pl.col("predicted_at")),
        "reported_at": time_text(pl.col("reported_at")),
        "kickoff": pl.when("kickoff_is_day").then(kickoff.str.head(10)).otherwise(kickoff),
    }
    names = [name for name in fields.FIELDS[kind] if name in SCHEMAS[kind]]
    return events.select(spellings.get(name, pl.col(name)).alias(name) for name in names)
