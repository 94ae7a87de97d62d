"""Letting one forecaster, such as a bookmaker's column, be the market for all."""

import polars as pl

from scorer.scoring.book import Book
from scorer.scoring.events.fields import ODDS, PROBABILITIES


def prices_of(book: Book, model: str) -> pl.DataFrame:
    """Return the fair odds of the model's forecast for each match, scored or pending."""
    rows = book.rows(model, columns=["match_id", "current", *PROBABILITIES]).filter("current").drop_nulls()
    return rows.select(
        "match_id", **{odds: 1 / pl.col(p) for odds, p in zip(ODDS, PROBABILITIES, strict=True)}
    )


def with_prices(events: pl.DataFrame, prices: pl.DataFrame) -> pl.DataFrame:
    """Replace the events' odds. Matches with no price have no market."""
    return events.drop(ODDS, strict=False).join(prices, on="match_id", how="left", maintain_order="left")
