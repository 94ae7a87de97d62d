"""Scores beside two yardsticks on the same rows: the market, and always forecasting the base rates."""

from collections.abc import Iterable

import numpy as np

from scorer.scoring.analyses.sums import Slice, number, share, sums_by
from scorer.scoring.analyses.types import AgainstYardsticks, MeanScores
from scorer.scoring.arrays import Array, ratio
from scorer.scoring.events.fields import OUTCOMES
from scorer.scoring.measures.scores import SCORES, one_hot
from scorer.scoring.measures.tally import FORECAST_KINDS
from scorer.scoring.settlement.settle import Settlement

SHOWN_SCORES = ("log_loss", "brier", "rps", "brier_draw")


def base_rates(settlement: Settlement) -> Array:
    """Return the share of each outcome among all finished matches, whether or not a prediction joined them."""
    counts = np.bincount(settlement.matches["outcome"].take(settlement.finished()), minlength=3)
    return ratio(counts, int(counts.sum()))


def base_rate_score(name: str, settlement: Settlement) -> Array:
    """Return what forecasting the base rates scores after each of the three outcomes."""
    return SCORES[name](np.repeat(base_rates(settlement)[:, None], 3, axis=1), one_hot(np.arange(3)))


def mean_scores(n: int, totals: Iterable[float]) -> MeanScores:
    """`totals` are in the order of SHOWN_SCORES."""
    log_loss, brier, rps, brier_draw = (share(total, n) for total in totals)
    return MeanScores(n=n, log_loss=log_loss, brier=brier, rps=rps, brier_draw=brier_draw)


class Yardsticks:
    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        # Each ends in the kind of row, and whether it has a market.
        self._outcomes: Array = np.zeros((len(OUTCOMES), len(FORECAST_KINDS), 2))
        self._model: Array = np.zeros((len(SHOWN_SCORES), len(FORECAST_KINDS), 2))
        self._market: Array = np.zeros_like(self._model)

    def add(self, rows: Slice) -> None:
        cell = rows.has_probabilities * 2 + rows.priced
        additions = [(self._outcomes, list(rows.happened)), (self._model, [*map(rows.score, SHOWN_SCORES)])]
        if rows.priced.any():
            others = (SCORES[name](rows.market, rows.happened) for name in SHOWN_SCORES[1:])
            additions.append((self._market, [rows.market_log_loss, *others]))
        for totals, values in additions:
            totals += sums_by(cell, len(FORECAST_KINDS) * 2, values).reshape(totals.shape)

    def summary(self) -> AgainstYardsticks:
        rates = dict(zip(OUTCOMES, map(number, base_rates(self._settlement)), strict=True))
        kinds = {
            name: self._of_kind(kind)
            for kind, name in enumerate(FORECAST_KINDS)
            if self._outcomes[:, kind].any()
        }
        return {"base_rates": rates, "kinds": kinds}

    def _of_kind(self, kind: int) -> dict[str, MeanScores]:
        outcomes = self._outcomes[:, kind].sum(axis=1)
        n, priced = int(outcomes.sum()), int(self._outcomes[:, kind, 1].sum())
        totals: dict[str, tuple[int, Iterable[float]]] = {
            "model": (n, self._model[:, kind].sum(axis=1)),
            "base_rates": (
                n,
                [float(base_rate_score(name, self._settlement) @ outcomes) for name in SHOWN_SCORES],
            ),
            "model_with_odds": (priced, self._model[:, kind, 1]),
            "market": (priced, self._market[:, kind, 1]),
        }
        return {who: mean_scores(count, sums) for who, (count, sums) in totals.items() if count}
