"""Giving results a time, and keeping the matches of a period."""

from datetime import date

import polars as pl

from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.events.validate import CLOCK_SKEW_MS
lazy from scorer.scoring.book import Book

_KICKOFF = ("kickoff", "kickoff_is_day")
_UNDATED = pl.all_horizontal(pl.col("kickoff", "reported_at", "received_at").is_null())


def needs_time(results: pl.DataFrame) -> pl.Series:
    """Tell which results have no time of their own, nor a kickoff from another result of their match."""
    timed = results.filter(pl.col("kickoff").is_not_null())["match_id"]
    return results.select(_UNDATED & ~pl.col("match_id").is_in(timed.implode())).to_series()


def dated_results(results: pl.DataFrame, predictions: pl.DataFrame, now_ms: int) -> pl.DataFrame:
    """A result with no time takes its predictions' earliest kickoff, else their latest `predicted_at`."""
    needy = needs_time(results)
    if not needy.any():
        return results
    # A mistyped year must not date a finished match in the future, which would empty every day window.
    kickoffs = predictions.filter(pl.col("kickoff") <= now_ms + CLOCK_SKEW_MS).select("match_id", *_KICKOFF)
    earliest = kickoffs.unique().sort(_KICKOFF).unique("match_id", keep="first")
    latest = predictions.group_by("match_id").agg(pl.col("predicted_at").max())
    taken = results.select("match_id")
    for times in (earliest, latest):
        taken = taken.join(times, on="match_id", how="left", maintain_order="left")
    takes_kickoff = needy & taken["kickoff"].is_not_null()
    return results.with_columns(
        *(pl.when(takes_kickoff).then(taken[name]).otherwise(name) for name in _KICKOFF),
        reported_at=pl.when(needy & ~takes_kickoff).then(taken["predicted_at"]).otherwise("reported_at"),
    )


def match_times(results: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """Return each match's `time`. One without a result has the time that its result would take."""

    book = Book()
    book.add("result", results)
    predicted = predictions.group_by("match_id").agg(
        predicted=pl.coalesce(
            pl.col("kickoff").min(), pl.col("predicted_at").max(), pl.col("received_at").max()
        )
    )
    both = book.matches().join(predicted, on="match_id", how="full", coalesce=True)
    return both.select("match_id", time=pl.coalesce("match_time", "predicted"))


def in_period(time: pl.Expr, since: date | None, until: date | None) -> pl.Expr:
    first, last = ((day - date(1970, 1, 1)).days for day in (since or date.min, until or date.max))
    return (time // DAY_MS).is_between(first, last)
