"""Is one model better than another? Better, worse, or not known yet."""

import difflib
import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from scorer.errors import ScorerError
from scorer.scoring.analyses.sums import Json, number
from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.measures.intervals import MIN_FIXTURES_FOR_INTERVAL, Z_95, clustered_margin
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.scores import SCORES

_Z_POWER = 0.8416  # Fixtures still needed are those for an 80% chance of a verdict.
_NO_DIFFERENCE = 1e-9


class _Estimate(NamedTuple):
    basis: str
    fixtures: int
    difference: float = math.nan
    margin: float = math.nan


def require_model(name: str, known: Collection[str], flag: str) -> None:
    if name not in known:
        nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, n=5, cutoff=0)))
        raise ScorerError(f"{flag}: no model is named {name!r}. The nearest names are {nearest or 'none'}.")


def compare(book: Book, window: str, first: str, second: str) -> Json:
    """Compare on shared fixtures, else by each one's gap to the market. A negative difference favours `first`."""
    for name in (first, second):
        require_model(name, book.settlement.models.texts.to_list(), "--compare")
    a, b = (book.select(model=name, window=window) for name in (first, second))
    # A label's log loss is mostly the floor under its misses, so labels are compared by Brier score.
    score = "log_loss" if a.has_probabilities.all() and b.has_probabilities.all() else "brier"
    estimate = _paired(a, b, score)
    shared = estimate.fixtures
    if shared < MIN_FIXTURES_FOR_INTERVAL:
        estimate = max(estimate, _through_market(a, b, score), key=lambda each: each.fixtures)
    basis, fixtures, difference, margin = estimate

    verdict, needed = "not_known", None
    if math.isnan(margin):
        needed = MIN_FIXTURES_FOR_INTERVAL - fixtures
    elif abs(difference) > max(margin, _NO_DIFFERENCE):
        verdict = "better" if difference < 0 else "worse"
    elif abs(difference) > _NO_DIFFERENCE:
        needed = math.ceil(fixtures * (margin * (1 + _Z_POWER / Z_95) / difference) ** 2) - fixtures
    return {
        "models": [first, second],
        "score": score,
        "basis": basis,
        "shared_fixtures": shared,
        "fixtures": fixtures,
        "difference": number(difference),
        "interval": None
        if math.isnan(margin)
        else [number(difference - margin), number(difference + margin)],
        "verdict": verdict,
        "more_fixtures": needed,
    }


def _mean(values: Array) -> tuple[float, float]:
    return (
        (float(values.mean()), clustered_margin(values, np.ones(len(values))))
        if len(values)
        else (math.nan, math.nan)
    )


def _paired(a: Rows, b: Rows, score: str) -> _Estimate:
    _, in_a, in_b = np.intersect1d(a.match, b.match, assume_unique=True, return_indices=True)
    return _Estimate("shared_fixtures", len(in_a), *_mean(a.score(score)[in_a] - b.score(score)[in_b]))


def _through_market(a: Rows, b: Rows, score: str) -> _Estimate:
    """`fixtures` is that of the model with fewer."""
    gaps = [rows.score(score) - SCORES[score](rows.market, rows.happened) for rows in (a, b)]
    gaps = [gap[~np.isnan(gap)] for gap in gaps]
    (mean_a, margin_a), (mean_b, margin_b) = map(_mean, gaps)
    return _Estimate("market", min(map(len, gaps)), mean_a - mean_b, math.hypot(margin_a, margin_b))
