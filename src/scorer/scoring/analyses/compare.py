"""Is one model better than another? Better, worse, a tie, or not known yet."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from scorer.scoring.analyses.sums import number, rounded, share
from scorer.scoring.analyses.types import ComparedScores, Comparison
from scorer.scoring.analyses.yardsticks import SHOWN_SCORES, mean_scores
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.measures.intervals import MIN_FIXTURES_FOR_INTERVAL, Z_95, clustered_margin
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.scores import SCORES

TIE_WITHIN = 0.005  # A quarter of what a good model concedes to the market.
_Z_POWER = 0.8416  # Fixtures still needed are those for an 80% chance of a verdict.
_NO_DIFFERENCE = 1e-9
_SIDES = ("first", "second")


class _Estimate(NamedTuple):
    basis: Literal["shared_fixtures", "market"]
    score: Literal["log_loss", "brier"]
    rows: list[pl.DataFrame]  # Each model's, of those that were compared.
    difference: float
    margin: float

    @property
    def fixtures(self) -> int:
        return min(each.height for each in self.rows)


def compare_part(book: Book, window: str, first: str, second: str) -> Bundle:
    """Give the scores of whichever of the two models this book holds."""
    rows = (_scores(book.select(model=name, window=window)) for name in (first, second))
    return Bundle({"models": [first, second]}, dict(zip(_SIDES, rows, strict=True)))


def compare(parts: Sequence[Bundle]) -> Comparison:
    """Compare on shared fixtures, else by each one's gap to the market. A negative difference favours the first."""
    names = parts[0].header["models"]
    a, b = (pl.concat(part.frames[side] for part in parts).sort("match_id") for side in _SIDES)
    estimate = _paired(a, b)
    shared = estimate.fixtures
    if shared < MIN_FIXTURES_FOR_INTERVAL:
        estimate = max(estimate, _through_market(a, b), key=lambda each: each.fixtures)
    difference, margin = estimate.difference, estimate.margin
    verdict = _verdict(difference, margin)
    return Comparison(
        models=names,
        score=estimate.score,
        basis=estimate.basis,
        shared_fixtures=shared,
        fixtures=estimate.fixtures,
        scores=dict(zip(names, map(_means, estimate.rows), strict=True)),
        difference=number(difference),
        interval=None if math.isnan(margin) else [rounded(difference - margin), rounded(difference + margin)],
        verdict=verdict,
        more_fixtures=_needed(estimate) - estimate.fixtures if verdict == "not_known" else None,
    )


def _scores(rows: Rows) -> pl.DataFrame:
    scores = {name: rows.score(name) for name in SHOWN_SCORES}
    gaps = {
        f"{name}_gap": scores[name] - SCORES[name](rows.market, rows.happened) for name in SHOWN_SCORES[:2]
    }
    names = {"match_id": rows.settlement.match_ids.decode(rows.match), "stated": rows.has_probabilities}
    return pl.DataFrame(names | scores | gaps, nan_to_null=True)


def _means(rows: pl.DataFrame) -> ComparedScores:
    gaps = rows["log_loss_gap"].drop_nulls().to_numpy()
    return {
        **mean_scores(rows.height, rows.select(SHOWN_SCORES).sum().row(0)),
        "market_gap": share(gaps.sum(), len(gaps)),
    }


def _score_for(rows: list[pl.DataFrame]) -> Literal["log_loss", "brier"]:
    """A label's log loss is mostly the floor under its misses, so labels are compared by Brier score."""
    return "log_loss" if all(each["stated"].all() for each in rows) else "brier"


def _mean_and_margin(values: pl.Series) -> tuple[float, float]:
    if values.is_empty():
        return math.nan, math.nan
    return float(values.to_numpy().mean()), clustered_margin(values.to_numpy(), np.ones(len(values)))


def _paired(a: pl.DataFrame, b: pl.DataFrame) -> _Estimate:
    rows = [
        own.join(other, on="match_id", how="semi", maintain_order="left") for own, other in ((a, b), (b, a))
    ]
    score = _score_for(rows)
    return _Estimate("shared_fixtures", score, rows, *_mean_and_margin(rows[0][score] - rows[1][score]))


def _through_market(a: pl.DataFrame, b: pl.DataFrame) -> _Estimate:
    rows = [each.drop_nulls("log_loss_gap") for each in (a, b)]
    score = _score_for(rows)
    (mean_a, margin_a), (mean_b, margin_b) = (_mean_and_margin(each[f"{score}_gap"]) for each in rows)
    return _Estimate("market", score, rows, mean_a - mean_b, math.hypot(margin_a, margin_b))


def _verdict(difference: float, margin: float) -> Literal["better", "worse", "tie", "not_known"]:
    if math.isnan(margin):
        return "not_known"
    if abs(difference) > max(margin, _NO_DIFFERENCE):
        return "better" if difference < 0 else "worse"
    return "tie" if abs(difference) + margin <= TIE_WITHIN else "not_known"


def _needed(estimate: _Estimate) -> int:
    """Count the fixtures that would settle it, for one model or as a tie, if the difference so far is real."""
    if math.isnan(estimate.margin):
        return MIN_FIXTURES_FOR_INTERVAL
    distance = max(abs(estimate.difference), TIE_WITHIN - abs(estimate.difference))
    return math.ceil(estimate.fixtures * (estimate.margin * (1 + _Z_POWER / Z_95) / distance) ** 2)
