"""Scorecards: the tallies and alarm verdicts of many models, or of one pool, and the ratios read from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorer.scoring.alarms import episodes, floor
from scorer.scoring.arrays import Array, ratio
from scorer.scoring.measures.intervals import margin_of_mean
from scorer.scoring.measures.rows import NAMED_BY
from scorer.scoring.measures.running import Tallies
from scorer.scoring.measures.tally import FORECAST_KINDS, by_name

_SOLE_LABELS = [1, 2, 4]
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Scorecards:
    """Every array has one entry per name."""

    names: Sequence[str]
    tallies: dict[str, Tallies]  # By window.
    draw_floor: floor.Verdict  # On the latest predictions: the one that pages.
    drift: episodes.Verdict
    active: Array
    fixtures: Array  # Scored and pending.
    window_floor: floor.Verdict | None = None  # In a report, on the window's rows.
    floor_sums: Array | None = None  # What that verdict on each whole model was made from.


class Ratios:
    """The ratios of tallies, over both kinds of row or over one. A ratio with nothing under it is NaN."""

    def __init__(self, tallies: Array | Tallies, kind: str | None = None) -> None:
        self._tallies = by_name(tallies[:])
        self._kinds = [FORECAST_KINDS.index(kind)] if kind else slice(None)
        self.confusion = self.total("confusion")
        self.n = self.confusion.sum(axis=(1, 2))

    def total(self, name: str) -> Array:
        total: Array = self._tallies[name][:, self._kinds].sum(axis=1)
        return total

    def mean(self, score: str) -> Array:
        mean = ratio(self.total(score), self.n)
        # A window is a difference of sums, which can leave a true zero just under it.
        return np.where((mean < 0) & (mean > -_ROUNDING), 0, mean)

    def market_mean(self, name: str) -> Array:
        return ratio(self.total(name), self.total("market_n"))

    @cached_property
    def gap_margin(self) -> Array:
        """For a single model, whose rows are all different fixtures."""
        n = self.total("market_n")
        return margin_of_mean(n, n, self.total("gap_squared") - self.total("gap") * self.market_mean("gap"))

    @cached_property
    def classes(self) -> dict[str, Array]:
        """Each of shape (models, 3)."""
        actual = self.confusion.sum(axis=1)
        named = self.confusion.sum(axis=2) @ NAMED_BY
        hits = (self.confusion * NAMED_BY).sum(axis=1)
        sole = self.confusion[:, _SOLE_LABELS].sum(axis=2)
        sole_hits = self.confusion[:, _SOLE_LABELS, [0, 1, 2]]
        return {
            "actual": actual,
            "named": named,
            "hits": hits,
            "sole": sole,
            "sole_hits": sole_hits,
            "precision": ratio(hits, named),
            "recall": ratio(hits, actual),
            "sole_precision": ratio(sole_hits, sole),
            "sole_recall": ratio(sole_hits, actual),
        }

    @cached_property
    def accuracies(self) -> dict[str, Array]:
        hits, sole, sole_hits = (self.classes[name].sum(axis=1) for name in ("hits", "sole", "sole_hits"))
        return {
            "accuracy": ratio(hits, self.n),
            "accuracy_sole": ratio(sole_hits, sole),
            "accuracy_compound": ratio(hits - sole_hits, self.n - sole),
        }

    @cached_property
    def bins(self) -> dict[str, Array]:
        """Each of shape (models, 3, BINS)."""
        n = self._tallies["bin_n"]
        return {
            "n": n,
            "mean_p": ratio(self._tallies["bin_p"], n).clip(0, 1),
            "hits": self._tallies["bin_hits"],
        }

    @cached_property
    def calibration(self) -> dict[str, Array]:
        """Class-wise expected calibration error, and what a perfect model would show on as many rows."""
        n, hits, p, variance = (self._tallies[f"bin_{name}"] for name in ("n", "hits", "p", "variance"))
        errors = {"ece": np.abs(hits - p), "ece_noise": np.sqrt(2 / np.pi * np.maximum(variance, 0))}
        return {name: ratio(error.sum(axis=(1, 2)), n.sum(axis=(1, 2))) for name, error in errors.items()}
