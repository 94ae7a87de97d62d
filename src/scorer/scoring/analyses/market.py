"""Letting one model, such as a bookmaker's column, be the market for all."""

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.analyses.compare import require_model
from scorer.scoring.book import Book
from scorer.scoring.events.fields import ODDS, PROBABILITIES


def with_market(
    model: str, predictions: pl.DataFrame, results: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Replace all odds by those of the model's scored forecasts. Matches that it missed have no market."""
    require_model(model, predictions["model"].unique().sort().to_list(), "--market")
    own = predictions.filter(model=model)
    if own[PROBABILITIES[0]].is_null().all():
        raise ScorerError(f"--market: {model!r} has labels only, and a market needs probabilities.")
    book = Book()
    book.add("prediction", own)
    book.add("result", results)
    scored = book.rows(columns=["match_id", *PROBABILITIES], window="all")
    prices = scored.select(
        "match_id", **{odds: 1 / pl.col(p) for odds, p in zip(ODDS, PROBABILITIES, strict=True)}
    )
    return predictions.drop(ODDS), results.drop(ODDS).join(prices, on="match_id", how="left")
