"""A book's predictions as rows of the ledger."""

from typing import NamedTuple

import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.events import fields
from scorer.scoring.events.schema import PLACE, spelled
from scorer.scoring.measures import frames
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.store import Store, nullable

BATCH_ROWS = 20_000  # Bounds the memory of a write, and how long scoring waits for one to be read.

_EVENTS_PER_ACTION = 2**32  # An action outweighs any number of events, as an alias can take events away.
_RENAMED = {
    **{f"f_{name}": f"p_{name}" for name in fields.OUTCOMES},
    **{f"m_{name}": f"market_{name}" for name in fields.OUTCOMES},
    "emitted": "label",
}
_COLUMNS = (
    *("match_id", "model", "state", "has_probabilities", "confidence", "predicted_at", "match_time"),
    *(
        "competition",
        *fields.TEAMS,
        "outcome",
        "hit",
        "log_loss",
        "brier",
        "rps",
        "market_log_loss",
        *_RENAMED,
    ),
)
_FIRST, _LAST = ([f"{which}_{name}" for name in PLACE] for which in ("first", "last"))


class Batch(NamedTuple):
    matches: int
    rows: pl.DataFrame
    results: pl.DataFrame  # Their matches and places.
    actions: int


def next_batch(book: Book, matches: Array) -> Batch:
    """Take whole matches from the front."""
    settlement, front = book.settlement, matches[:BATCH_ROWS]
    sizes = settlement.predictions.by_match.lengths[front]
    taken = front[: max(1, int((sizes.cumsum() <= BATCH_ROWS).sum()))]
    index = settlement.predictions.rows_of(taken)
    rows = frames.predictions(Rows(settlement, index), _COLUMNS).hstack(
        _places(settlement.predictions, index)
    )
    rows = rows.with_columns(same_as=settlement.match_ids.decode(rows["match"].to_numpy()))
    results = _places(settlement.results, settlement.results.rows_of(taken))
    return Batch(len(taken), rows, results, len(settlement.actions))


def entries(deployment: str, batch: Batch) -> pl.DataFrame:
    """Give each row its key and its version.

    A row depends on the actions, its match's results and its model's predictions for that match. Actions and
    events only grow in number, an event's last place only moves later, and its first place only earlier. So the
    version only grows. A stale replica has seen less, and writes a lower one.
    """
    sums = [
        pl.len().cast(pl.Int64),
        *(pl.col(name).cast(pl.Int64).sum() for name in _LAST),
        *(-pl.col(name).cast(pl.Int64).sum() for name in _FIRST),
    ]
    of_results = batch.results.group_by("match").agg(total.alias(f"sum_{n}") for n, total in enumerate(sums))
    version = [total.over("match", "model") + pl.col(f"sum_{n}").fill_null(0) for n, total in enumerate(sums)]
    version[0] += batch.actions * _EVENTS_PER_ACTION
    return (
        batch.rows.join(of_results, on="match", how="left", maintain_order="left")
        # In the key's order, two replicas can't deadlock.
        .sort("match_id", "model", *_FIRST, maintain_order=True)
        .select(
            *_COLUMNS,
            same_as=pl.when(pl.col("same_as") != pl.col("match_id")).then("same_as"),
            deployment=pl.lit(deployment),
            ordinal=pl.int_range(1, pl.len() + 1).over("match_id", "model"),
            version="{" + pl.concat_str(version, separator=",") + "}",
        )
        .with_columns(
            pl.col("predicted_at", "match_time").cast(pl.Datetime("ms", "UTC")),
            emitted=spelled(pl.col("emitted"), fields.LABELS),
            outcome=spelled(pl.col("outcome"), fields.OUTCOMES),
        )
        .rename(_RENAMED)
    )


def _places(store: Store, rows: Array) -> pl.DataFrame:
    first, last = store.places_as_received(rows)
    places = dict(zip([*_FIRST, *_LAST], map(nullable, [*first, *last]), strict=True))
    return pl.DataFrame({"match": store.take("match_id", rows), **places})
