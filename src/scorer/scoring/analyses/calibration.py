"""Do probabilities mean what they say? Reliability, the Brier decomposition, and the market's own draws."""

import numpy as np

from scorer.scoring.analyses.sums import Rates, Slice, number, rate
from scorer.scoring.analyses.types import BrierDecomposition, ReliabilityBin
from scorer.scoring.arrays import ratio
from scorer.scoring.documents.types import Bin, Card
from scorer.scoring.events.fields import DRAW, OUTCOMES
from scorer.scoring.measures.scores import BINS, calibration_bin


def reliability(card: Card) -> dict[str, list[ReliabilityBin]]:
    """Give each of a card's bins its observed rate and interval.

    A pool's rows are taken to share fixtures as much within a bin as over all, which errs toward wide intervals.
    """

    def describe(index: int, counts: Bin) -> ReliabilityBin:
        observed = rate(counts["hits"], counts["n"], max(counts["n"] * card["fixtures"] / card["n"], 1))
        return {"bin": index / BINS, "n": counts["n"], "mean_p": counts["mean_p"], **observed}

    return {
        name: [describe(index, each) for index, each in enumerate(card["classes"][name]["bins"]) if each["n"]]
        for name in OUTCOMES
    }


class Calibration:
    def __init__(self) -> None:
        self._bins = [Rates(BINS, "chance", "hits") for _ in OUTCOMES]
        self._market = Rates(BINS, "chance", "hits")
        self._brier = 0.0

    def add(self, rows: Slice) -> None:
        if rows.has_probabilities.any():
            self._brier += rows.score("brier").sum(where=rows.has_probabilities)
            for bins, chance, happened in zip(self._bins, rows.forecast, rows.happened, strict=True):
                bins.add(rows, calibration_bin(chance), rows.has_probabilities, chance=chance, hits=happened)
        if rows.priced.any():
            implied = np.where(rows.priced, rows.market[DRAW], 0)
            self._market.add(
                rows, calibration_bin(implied), rows.priced, chance=implied, hits=rows.happened[DRAW]
            )

    def reliability(self) -> dict[str, list[ReliabilityBin]]:
        return {name: _described(bins) for name, bins in zip(OUTCOMES, self._bins, strict=True)}

    def market_draws(self) -> list[ReliabilityBin]:
        """The market's implied chance of a draw against the rate observed. It needs no model probabilities."""
        return _described(self._market)

    def brier_decomposition(self) -> BrierDecomposition | None:
        """Split the Brier score of probability forecasts: reliability - resolution + uncertainty (Murphy, 1973).

        The two within-bin terms are folded into resolution, so that the three add up exactly.
        """
        n = self._bins[0].n.sum()
        if not n:
            return None
        brier, miscalibration, uncertainty = self._brier / n, 0.0, 0.0
        for bins in self._bins:
            miscalibration += np.nansum(ratio(np.square(bins.sums["chance"] - bins.sums["hits"]), bins.n)) / n
            base_rate = bins.sums["hits"].sum() / n
            uncertainty += base_rate * (1 - base_rate)
        return BrierDecomposition(
            brier=number(brier),
            reliability=number(miscalibration),
            resolution=number(miscalibration + uncertainty - brier),
            uncertainty=number(uncertainty),
        )


def _described(bins: Rates) -> list[ReliabilityBin]:
    return [
        {"bin": index / BINS, "n": n, "mean_p": bins.mean("chance", index), **bins.rate("hits", index)}
        for index, n in enumerate(bins.n.tolist())
        if n
    ]
