"""Checks on the history itself: which rows were set aside, what failed to join, and stored `hit` values."""

import numpy as np
import polars as pl

from scorer.scoring.analyses.sums import share
from scorer.scoring.analyses.types import JoinCoverage, Places, StoredHits
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import RETRACTED, SCORED, STATES
from scorer.scoring.measures import frames
from scorer.scoring.measures.rows import Rows

_EXAMPLES = 5
_PLACE = ["partition", "offset"]


def unscored_rows(rows: Rows, sources: list[str]) -> dict[str, list[str]]:
    """Give the first few places of the rows in each state other than scored."""
    return {
        name: _places(Rows(rows.settlement, rows.index[rows.state == state]), sources)
        for state, name in enumerate(STATES)
        if state != SCORED
    }


def join_coverage(rows: Rows, listed_matches: pl.Series | None) -> JoinCoverage:
    """Count the predictions whose id is in the table of results, if there is one, else that have any result."""
    settlement = rows.settlement
    joined: Array = settlement.matches["decider"] >= 0
    if listed_matches is not None:
        listed = np.flatnonzero(settlement.match_ids.texts.is_in(listed_matches.implode()).to_numpy())
        joined = np.zeros(len(joined), bool)
        joined[settlement.results.surviving(listed)] = True
    predicted = np.bincount(rows.match[rows.state != RETRACTED], minlength=len(joined))
    total = int(predicted.sum())

    def examples(matches: Array) -> list[str]:
        return settlement.match_ids.decode(np.flatnonzero(matches)).bottom_k(_EXAMPLES).sort().to_list()

    return {
        "against": "results" if listed_matches is None else "results_table",
        "predictions": total,
        "joined": int(predicted[joined].sum()),
        "share": share(int(predicted[joined].sum()), total),
        "unmatched_predictions": examples((predicted > 0) & ~joined),
        "unmatched_results": examples((predicted == 0) & joined),
    }


def stored_hit_errors(scored: Rows, stored: pl.DataFrame, sources: list[str]) -> StoredHits:
    """Hold a table's own `hit` column against the label and outcome of each scored row."""
    ours = frames.predictions(scored, [*_PLACE, "hit"]).with_columns(index=scored.index)
    both = ours.join(stored, on=_PLACE, suffix="_stored")

    def where(fault: pl.Expr) -> Places:
        rows = Rows(scored.settlement, both.filter(fault)["index"].to_numpy())
        return Places(n=len(rows), places=_places(rows, sources))

    theirs = pl.col("hit_stored")
    return StoredHits(checked=both.height, null=where(theirs.is_null()), wrong=where(theirs != pl.col("hit")))


def _places(rows: Rows, sources: list[str]) -> list[str]:
    first = frames.predictions(rows, _PLACE).bottom_k(_EXAMPLES, by=_PLACE).sort(_PLACE)
    return [f"{sources[source]}:{line}" for source, line in first.rows()]
