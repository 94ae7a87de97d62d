"""A book's predictions as rows of the ledger."""

import polars as pl

from scorer.scoring.book import Book
from scorer.scoring.events import fields
from scorer.scoring.events.schema import PLACE, spelled

BATCH_ROWS = 20_000  # Bounds the memory of a write, and how long scoring waits for one to be read.

_GROUP = ("match_id", "model")
_RENAMED = {
    **{f"f_{name}": f"p_{name}" for name in fields.OUTCOMES},
    **{f"m_{name}": f"market_{name}" for name in fields.OUTCOMES},
    "emitted": "label",
}
_COLUMNS = (
    *(*_GROUP, "state", "has_probabilities", "confidence", "predicted_at", "match_time", "competition"),
    *(*fields.TEAMS, "outcome", "hit", "log_loss", "brier", "rps", "market_log_loss", *_RENAMED),
)


def next_batch(book: Book, match_ids: pl.Series) -> tuple[int, pl.DataFrame, pl.DataFrame]:
    """Take whole matches from the front. Return how many, their rows, and the places of their results."""
    settlement, front = book.settlement, match_ids.head(BATCH_ROWS)
    sizes = settlement.predictions.by_match.lengths[settlement.match_ids.find(front)]
    taken = front.head(max(1, int((sizes.cumsum() <= BATCH_ROWS).sum())))
    rows = book.rows(match_ids=taken, columns=(*_COLUMNS, *PLACE))
    return taken.len(), rows, book.events("result", taken).select("match_id", *PLACE)


def entries(deployment: str, rows: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Give each row its key and its version.

    A row depends on its match's results and its model's predictions for that match. Those events only
    grow in number, or move to a later place, so their count and then the sums of their places only grow.
    A stale replica holds fewer or earlier events, and so writes a lower version.
    """
    sums = {"count": pl.len().cast(pl.Int64), **{name: pl.col(name).cast(pl.Int64).sum() for name in PLACE}}
    of_results = results.group_by("match_id").agg(
        total.alias(f"results_{name}") for name, total in sums.items()
    )
    version = (total.over(_GROUP) + pl.col(f"results_{name}").fill_null(0) for name, total in sums.items())
    return (
        rows.join(of_results, on="match_id", how="left")
        .sort(*_GROUP, *PLACE)  # In the key's order, two replicas can't deadlock.
        .select(
            *_COLUMNS,
            deployment=pl.lit(deployment),
            ordinal=pl.int_range(1, pl.len() + 1).over(_GROUP),
            version=pl.format("{{{},{},{},{}}}", *version),
        )
        .with_columns(
            pl.col("predicted_at", "match_time").cast(pl.Datetime("ms", "UTC")),
            emitted=spelled(pl.col("emitted"), fields.LABELS),
            outcome=spelled(pl.col("outcome"), fields.OUTCOMES),
        )
        .rename(_RENAMED)
    )
