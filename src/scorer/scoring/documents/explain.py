"""One match's events, each with its state and the reason for it."""

from typing import Any

import polars as pl

from scorer.scoring.book import Book
from scorer.scoring.events import fields
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE, as_records, spelled, time_text
from scorer.scoring.measures import frames

_WHY = {
    "scored": "It is this model's last prediction before kickoff.",
    "pending": "The match has no outcome yet.",
    "void": "The match is void.",
    "late": "It was made after kickoff, ",
    "superseded": "This model made a later one before kickoff.",
    "mismatched": "It names the result's home team as away, and its away team as home.",
}
_DECIDES = "It ranks highest: by not being scheduled or live, then revision, then reported_at, then arrival."
_OUTRANKED = "Another result ranks higher. This one can still supply a kickoff, competition, teams or odds."


def explain(book: Book, match_id: str) -> dict[str, Any] | None:
    """Return the match as this book knows it, or None if no event names it."""
    settlement = book.settlement
    match = settlement.match_ids.find([match_id])
    if not len(match):
        return None
    rows = book.select(match_ids=[match_id])
    settled = frames.predictions(
        rows, ["state", "emitted", "hit", "log_loss", "brier", "rps", "market_log_loss"]
    )
    deadline = time_text(pl.lit(pl.Series(settlement.deadlines(rows.index))).clip(upper_bound=2**47))
    why = pl.col("state").cast(pl.String).replace_strict(_WHY, return_dtype=pl.String)
    why = pl.when(pl.col("state") == "late").then(why + deadline + ".").otherwise(why)
    settled = settled.with_columns(emitted=spelled(pl.col("emitted"), fields.LABELS), why=why)
    results = _records("result", settlement.results.frame(settlement.ranked_results(match)[::-1]))
    for rank, result in enumerate(results):
        result |= {"state": "outranked", "why": _OUTRANKED} if rank else {"state": "decides", "why": _DECIDES}
    known = frames.matches(settlement, match).select(
        "state",
        spelled(pl.col("outcome"), fields.OUTCOMES),
        time_text(pl.col("match_time")),
        "competition",
        *fields.TEAMS,
    )
    predictions = _records("prediction", settlement.predictions.frame(rows.index))
    return {
        "match_id": match_id,
        **(known.row(0, named=True) if known.height else dict.fromkeys(known.columns) | {"state": "pending"}),
        "results": results,
        "predictions": [sent | fate for sent, fate in zip(predictions, settled.to_dicts(), strict=True)],
    }


def _records(kind: Kind, events: pl.DataFrame) -> list[dict[str, Any]]:
    places = events.select(*PLACE).with_columns(time_text(pl.col("received_at")))
    records = as_records(kind, events).drop("match_id").hstack(places).to_dicts()
    return [{name: value for name, value in record.items() if value is not None} for record in records]
