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
    """Date the results that have no time, without making any prediction late that a worker would score.

    A kickoff binds every model, so it is taken only if all state it. A `reported_at` yields to each model's
    own kickoff, and is no earlier than any prediction.
    """
    needy = needs_time(results)
    if not needy.any():
        return results
    # A mistyped year must not date a finished match in the future, which would empty every day window.
    kickoff = pl.when(pl.col("kickoff") <= now_ms + CLOCK_SKEW_MS).then("kickoff")
    stated = predictions.select("match_id", "kickoff_is_day", "predicted_at", kickoff=kickoff)
    end = pl.col("kickoff") + pl.col("kickoff_is_day")  # A day differs from its midnight.
    times = stated.group_by("match_id").agg(
        pl.col(_KICKOFF).max(),
        pl.col("predicted_at").max(),
        is_agreed=(end.min() == end.max()) & (end.null_count() == 0),
    )
    taken = results.select("match_id").join(times, on="match_id", how="left", maintain_order="left")
    takes_kickoff = needy & taken["is_agreed"].fill_null(False)
    # Beside a result that has its own `reported_at`, a made-up one would change their ranks.
    reported = results["match_id"].filter(results["reported_at"].is_not_null())
    takes_time = needy & ~takes_kickoff & ~results["match_id"].is_in(reported.implode())
    latest = pl.max_horizontal(taken["kickoff"], taken["predicted_at"])
    return results.with_columns(
        *(pl.when(takes_kickoff).then(taken[name]).otherwise(name) for name in _KICKOFF),
        reported_at=pl.when(takes_time).then(latest).otherwise("reported_at"),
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
