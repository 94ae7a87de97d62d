"""Making one row of the three that give a match's outcomes a probability each."""

from collections.abc import Sequence

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.cells.outcome_words import plain_outcomes
from scorer.service.sources.layouts import SELECTION

_OF_ONE_FORECAST = ("match_id", *fields.TEAMS, "kickoff", "model", "model_version", "predicted_at")


def one_row_for_each_forecast(cells: pl.DataFrame, teams: Sequence[pl.Series]) -> pl.DataFrame:
    """The last of the three stands for them. A row of another market stays, with no forecast."""
    selection = plain_outcomes(values.as_text(cells["selection"]), teams, as_result=False)
    cells = cells.with_columns(selection=values.looked_up(selection, fields.read_outcome))
    is_other = pl.col("selection").is_null()
    forecast = [name for name in _OF_ONE_FORECAST if name in cells.columns]
    # A match that is forecast again has each of its outcomes again.
    turn = pl.int_range(pl.len()).over(*forecast, "selection")
    cells = cells.with_columns(turn=pl.when(is_other).then(-pl.col("offset")).otherwise(turn))
    probabilities = {
        name: pl.when(pl.col("selection") == outcome).then("probability").max().over(*forecast, "turn")
        for outcome, name in enumerate(fields.PROBABILITIES)
    }
    joined = cells.with_columns(**probabilities).unique([*forecast, "turn"], keep="last", maintain_order=True)
    return joined.drop(*SELECTION, "turn")
