"""Checks on the history itself: which rows were set aside, what failed to join, and stored `hit` values."""

import numpy as np
import polars as pl

from scorer.scoring.analyses.sums import Json, share
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import LATE, MISMATCHED, PENDING, STATES, SUPERSEDED, VOID
from scorer.scoring.measures import frames
from scorer.scoring.measures.rows import Rows

_EXAMPLES = 5
_PLACE = ["partition", "offset"]


def unscored_rows(rows: Rows, sources: list[str]) -> dict[str, list[str]]:
    """Give the first few places of the rows in each state other than scored."""
    return {
        STATES[state]: _places(Rows(rows.settlement, rows.index[rows.state == state]), sources)
        for state in (PENDING, VOID, LATE, SUPERSEDED, MISMATCHED)
    }


def join_coverage(rows: Rows, listed_matches: pl.Series | None) -> Json:
    """Count the predictions whose id is in the table of results, if there is one, else that have any result."""
    settlement = rows.settlement
    joined: Array = settlement.matches["decider"] >= 0
    if listed_matches is not None:
        joined = settlement.match_ids.texts.is_in(listed_matches.implode()).to_numpy()
    predicted = np.bincount(rows.match, minlength=len(joined))

    def examples(matches: Array) -> list[str]:
        return settlement.match_ids.decode(np.flatnonzero(matches)).bottom_k(_EXAMPLES).sort().to_list()

    return {
        "against": "results" if listed_matches is None else "results_table",
        "predictions": len(rows),
        "joined": int(predicted[joined].sum()),
        "share": share(int(predicted[joined].sum()), len(rows)),
        "unmatched_predictions": examples((predicted > 0) & ~joined),
        "unmatched_results": examples((predicted == 0) & joined),
    }


def stored_hit_errors(scored: Rows, stored: pl.DataFrame, sources: list[str]) -> Json:
    """Hold a table's own `hit` column against the label and outcome of each scored row."""
    ours = frames.predictions(scored, [*_PLACE, "hit"]).with_columns(index=scored.index)
    both = ours.join(stored, on=_PLACE, suffix="_stored")
    faults = {"null": pl.col("hit_stored").is_null(), "wrong": pl.col("hit_stored") != pl.col("hit")}
    found = {
        name: Rows(scored.settlement, both.filter(fault)["index"].to_numpy())
        for name, fault in faults.items()
    }
    return {"checked": both.height} | {
        name: {"n": len(rows), "places": _places(rows, sources)} for name, rows in found.items()
    }


def _places(rows: Rows, sources: list[str]) -> list[str]:
    first = frames.predictions(rows, _PLACE).bottom_k(_EXAMPLES, by=_PLACE).sort(_PLACE)
    return [f"{sources[source]}:{line}" for source, line in first.rows()]
