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


def under_every_id(prices: pl.DataFrame, survivors: dict[str, str]) -> pl.DataFrame:
    """Give each price to all the ids of its match. `survivors` maps an id to the one that stands for it."""
    if not survivors:
        return prices
    by_survivor = prices.with_columns(pl.col("match_id").replace(survivors))
    others = pl.DataFrame({"alias": list(survivors), "match_id": list(survivors.values())})
    aliased = others.join(by_survivor, on="match_id").select(*ODDS, match_id="alias")
    return pl.concat([by_survivor, aliased], how="diagonal").unique(
        "match_id", keep="last", maintain_order=True
    )


def with_prices(events: pl.DataFrame, prices: pl.DataFrame) -> pl.DataFrame:
    """Replace the events' odds. Matches with no price have no market."""
    priced = events.drop(ODDS).join(prices, on="match_id", how="left", maintain_order="left")
    return priced.select(events.columns)
