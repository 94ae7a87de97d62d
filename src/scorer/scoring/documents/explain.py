"""One match's events, each with its state and the reason for it."""

from typing import Any, Required, TypedDict, cast

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.events import fields
from scorer.scoring.events.schema import PLACE, as_records, spelled, time_text
from scorer.scoring.measures import frames
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME, Store


class _ExplainedEvent(TypedDict, total=False):
    """A field that was not sent is left out."""

    state: Required[str]
    why: Required[str]
    sent_as: str  # Its own id, if that is an alias.
    kickoff: str
    competition: str
    home_team: str
    away_team: str
    odds_home: float
    odds_draw: float
    odds_away: float
    received_at: str
    partition: int
    offset: int


class ExplainedResult(_ExplainedEvent, total=False):
    status: Required[str]
    outcome: str
    home_goals: int
    away_goals: int
    revision: float
    reported_at: str


class ExplainedPrediction(_ExplainedEvent, total=False):
    model: Required[str]
    p_home: float
    p_draw: float
    p_away: float
    label: str
    confidence: float
    predicted_at: str
    emitted: Required[str]
    hit: Required[bool | None]
    log_loss: Required[float | None]
    brier: Required[float | None]
    rps: Required[float | None]
    market_log_loss: Required[float | None]


class ExplainedMatch(TypedDict):
    match_id: str
    same_as: str | None  # The id that this one is an alias of.
    state: str
    outcome: str | None
    match_time: str | None
    competition: str | None
    home_team: str | None
    away_team: str | None
    returned: bool  # A replaced result came back.
    results: list[ExplainedResult]
    predictions: list[ExplainedPrediction]


_RETRACTED = "An operator took it back."
_WHY = {
    "scored": "It is this model's last prediction before kickoff.",
    "pending": "The match has no outcome yet.",
    "void": "The match is void.",
    "superseded": "This model made a later one before kickoff.",
    "mismatched": "It names the result's home team as away, and its away team as home.",
    "retracted": _RETRACTED,
}
_ANOTHER_MATCH = "It names other teams than the result does, and another day: two matches have this id."
_EDITED = "It changes a forecast that had arrived in time, and itself arrived only after kickoff."
_DECIDES = "It ranks highest: by not being scheduled or live, then revision, then reported_at, then arrival."
_OUTRANKED = "Another result ranks higher. This one can still supply a kickoff, competition, teams or odds."
_CAME_BACK = (
    "It was replaced and then came back. A repeat keeps its first place, so that a retry undoes no correction. "
    "If this one is right, send it with a higher revision."
)


def explain(book: Book, match_id: str) -> ExplainedMatch | None:
    """Return the match as this book knows it, or None if no event names it."""
    settlement = book.settlement
    match = settlement.find_matches([match_id])
    rows = Rows(settlement, settlement.predictions.rows_of(match))
    if not len(rows) and not len(settlement.results.rows_of(match)):
        return None
    survivor = settlement.match_ids.decode(match).item()
    known = frames.matches(settlement, match).select(
        "state",
        spelled(pl.col("outcome"), fields.OUTCOMES),
        time_text(pl.col("match_time")),
        "competition",
        *fields.TEAMS,
    )
    explained = {
        "match_id": match_id,
        "same_as": None if survivor == match_id else survivor,
        **(known.row(0, named=True) if known.height else dict.fromkeys(known.columns) | {"state": "pending"}),
        "returned": bool(settlement.matches.take("returned", match)[0]),
        "results": _results(settlement, match, survivor),
        "predictions": _predictions(rows, survivor),
    }
    return cast(ExplainedMatch, explained)


def _results(settlement: Settlement, match: Array, match_id: str) -> list[dict[str, Any]]:
    store, ranked = settlement.results, settlement.ranked_results(match)[::-1]
    every = store.rows_of(match)
    records = _records(store, np.concatenate([ranked, every[store.retracted(every)]]), match_id)
    returned = settlement.matches.take("returned", match)[0]
    for rank, (record, repeated) in enumerate(zip(records, store.repeated(ranked), strict=False)):
        if not rank:
            record |= {"state": "decides", "why": _DECIDES}
            continue
        came_back = returned and repeated and record.get("outcome") != records[0].get("outcome")
        record |= {"state": "outranked", "why": _CAME_BACK if came_back else _OUTRANKED}
    for record in records[len(ranked) :]:
        record |= {"state": "retracted", "why": _RETRACTED}
    return records


def _predictions(rows: Rows, match_id: str) -> list[dict[str, Any]]:
    fates = frames.predictions(
        rows, ["state", "emitted", "hit", "log_loss", "brier", "rps", "market_log_loss"]
    )
    state, referee = pl.col("state").cast(pl.String), rows.settlement.referee
    deadline = time_text(pl.lit(pl.Series(rows.deadline)).clip(upper_bound=2**47))
    no_kickoff = (rows.of_match("deadline") == NO_TIME) & (rows.sent("kickoff") == NO_TIME)
    event = pl.when(pl.Series(no_kickoff)).then(pl.lit("the result")).otherwise(pl.lit("kickoff"))
    why = (
        pl.when((state == "late") & pl.Series(rows.sent("predicted_at") > rows.deadline))
        .then(pl.format("It was made after {}, {}.", event, deadline))
        .when((state == "mismatched") & pl.Series(referee.for_another_match(rows.index)))
        .then(pl.lit(_ANOTHER_MATCH))
        .otherwise(state.replace_strict(_WHY, default=_EDITED, return_dtype=pl.String))
    )
    fates = fates.with_columns(emitted=spelled(pl.col("emitted"), fields.LABELS), why=why)
    sent = _records(rows.settlement.predictions, rows.index, match_id)
    return [record | fate for record, fate in zip(sent, fates.to_dicts(), strict=True)]


def _records(store: Store, rows: Array, match_id: str) -> list[dict[str, Any]]:
    events = store.frame(rows)
    places = events.select(*PLACE).with_columns(time_text(pl.col("received_at")))
    records = (
        as_records(store.kind, events)
        .with_columns(sent_as=pl.when(pl.col("match_id") != match_id).then("match_id"))
        .drop("match_id", fields.EDIT, strict=False)
        .hstack(places)
    )
    return [{name: value for name, value in each.items() if value is not None} for each in records.to_dicts()]
