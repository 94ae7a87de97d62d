"""What became of each row of a source."""

from typing import TypedDict

import polars as pl


class RowCounts(TypedDict):
    """`rows` is the sum of the next four."""

    rows: int  # Without the header, empty rows and totals.
    with_predictions: int  # A row of bookmakers' odds gives several.
    results_only: int
    rejected: int  # Those that gave no prediction.
    left_out: int  # Outside the period, or with nothing to score yet.
    half_rejected: int  # Of `with_predictions`, those whose result was rejected.


def count_rows(rows: int, predicting: pl.Series, results_only: pl.Series, rejected: pl.Series) -> RowCounts:
    """Each series holds line numbers."""
    if not predicting.diff().gt(0).all():  # Only a row of bookmakers' odds is there more than once.
        predicting = predicting.unique()
    half_rejected = rejected.filter(rejected.is_in(predicting.implode())).len() if rejected.len() else 0
    if results_only.len():
        results_only = results_only.filter(~results_only.is_in(pl.concat([predicting, rejected]).implode()))
    wholly_rejected = rejected.len() - half_rejected
    return RowCounts(
        rows=rows,
        with_predictions=predicting.len(),
        results_only=results_only.len(),
        rejected=wholly_rejected,
        left_out=rows - predicting.len() - results_only.len() - wholly_rejected,
        half_rejected=half_rejected,
    )
