"""Scores beside two yardsticks on the same rows: the market, and always forecasting the base rates."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scorer.scoring.analyses.sums import Json, Slice, number, share
from scorer.scoring.arrays import Array, ratio
from scorer.scoring.fields import OUTCOMES
from scorer.scoring.scores import SCORES, one_hot
from scorer.scoring.settle import Settlement
from scorer.scoring.tally import KINDS

SHOWN_SCORES = ("log_loss", "brier", "rps", "brier_draw")


def base_rates(settlement: Settlement) -> Array:
    """Return the share of each outcome among all finished matches, whether or not a prediction joined them."""
    counts = np.bincount(settlement.matches["outcome"].take(settlement.finished()), minlength=3)
    return ratio(counts, counts.sum())


def base_rate_score(name: str, settlement: Settlement) -> Array:
    """Return what forecasting the base rates scores after each of the three outcomes."""
    return SCORES[name](np.repeat(base_rates(settlement)[:, None], 3, axis=1), one_hot(np.arange(3)))


class Yardsticks:
    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        # By kind, then by whether the row has a market.
        self._outcomes = np.zeros((len(KINDS), 2, 3), np.int64)
        self._sums = {
            who: {name: np.zeros((len(KINDS), 2)) for name in SHOWN_SCORES} for who in ("model", "market")
        }

    def add(self, rows: Slice) -> None:
        cell = rows.has_probabilities * 2 + rows.priced
        self._outcomes += np.bincount(cell * 3 + rows.outcome, minlength=12).reshape(2, 2, 3)
        for name in SHOWN_SCORES:
            self._sums["model"][name] += np.bincount(cell, rows.score(name), 4).reshape(2, 2)
            if rows.priced.any():
                market = (
                    rows.market_log_loss if name == "log_loss" else SCORES[name](rows.market, rows.happened)
                )
                self._sums["market"][name] += np.bincount(cell, market, 4).reshape(2, 2)

    def summary(self) -> Json:
        rates = dict(zip(OUTCOMES, map(number, base_rates(self._settlement)), strict=True))
        kinds = {name: self._of_kind(kind) for kind, name in enumerate(KINDS) if self._outcomes[kind].any()}
        return {"base_rates": rates, "kinds": kinds}

    def _of_kind(self, kind: int) -> Json:
        outcomes = self._outcomes[kind].sum(axis=0)
        n, priced = int(outcomes.sum()), int(self._outcomes[kind, 1].sum())
        model, market = self._sums["model"], self._sums["market"]
        totals: dict[str, tuple[int, Callable[[str], Any]]] = {
            "model": (n, lambda name: model[name][kind].sum()),
            "base_rates": (n, lambda name: base_rate_score(name, self._settlement) @ outcomes),
            "model_with_odds": (priced, lambda name: model[name][kind, 1]),
            "market": (priced, lambda name: market[name][kind, 1]),
        }
        return {
            who: {"n": count, **{name: share(total(name), count) for name in SHOWN_SCORES}}
            for who, (count, total) in totals.items()
            if count
        }
