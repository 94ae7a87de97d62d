"""Do probabilities mean what they say? Reliability, the Brier decomposition, and the market's own draws."""

from collections.abc import Callable

from scorer.scoring.analyses.sums import Json, Rates, Slice, number, rate
from scorer.scoring.events.fields import DRAW, OUTCOMES
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.scores import BINS, calibration_bin


def reliability(card: Json, effective: Callable[[int, int], float] | None = None) -> Json:
    """Give each of a card's bins its observed rate and interval.

    `effective(class, bin)` is a bin's effective sample size. Without it, a pool's rows are taken to share
    fixtures as much within a bin as over all, which errs toward wide intervals.
    """

    def describe(outcome: int, index: int, counts: Json) -> Json:
        sample = effective(outcome, index) if effective else counts["n"] * card["fixtures"] / card["n"]
        observed = rate(counts["hits"], counts["n"], max(sample, 1))
        return {"bin": index / BINS, "n": counts["n"], "mean_p": counts["mean_p"], **observed}

    return {
        name: [describe(outcome, *each) for each in enumerate(card["classes"][name]["bins"]) if each[1]["n"]]
        for outcome, name in enumerate(OUTCOMES)
    }


def brier_decomposition(card: Json) -> Json | None:
    """Split the Brier score of probability forecasts: reliability - resolution + uncertainty (Murphy, 1973).

    The two within-bin terms are folded into resolution, so that the three add up exactly.
    """
    n, brier = (card["kinds"]["probability"][key] for key in ("n", "brier"))
    if not n:
        return None
    miscalibration = uncertainty = 0.0
    for name in OUTCOMES:
        bins = [each for each in card["classes"][name]["bins"] if each["n"]]
        miscalibration += (
            sum((each["mean_p"] - each["hits"] / each["n"]) ** 2 * each["n"] for each in bins) / n
        )
        base_rate = sum(each["hits"] for each in bins) / n
        uncertainty += base_rate * (1 - base_rate)
    parts = (brier, miscalibration, miscalibration + uncertainty - brier, uncertainty)
    return dict(zip(("brier", "reliability", "resolution", "uncertainty"), map(number, parts), strict=True))


def count_two_way(rows: Rows) -> int:
    """Count the probability forecasts that rule the draw out."""
    return int((rows.has_probabilities & (rows.emission == 0)).sum())


class Calibration:
    def __init__(self) -> None:
        self.two_way = 0
        self._bins = [Rates(BINS) for _ in OUTCOMES]
        self._market = Rates(BINS, "implied", "draws")

    def add(self, rows: Slice) -> None:
        if rows.has_probabilities.any():
            self.two_way += count_two_way(rows)
            for bins, probability in zip(self._bins, rows.forecast, strict=True):
                bins.add(rows, calibration_bin(probability), rows.has_probabilities)
        if rows.priced.any():
            implied = rows.market[DRAW].copy()
            implied[~rows.priced] = 0
            self._market.add(
                rows, calibration_bin(implied), rows.priced, implied=implied, draws=rows.happened[DRAW]
            )

    def reliability(self, card: Json) -> Json:
        return reliability(card, lambda outcome, index: self._bins[outcome].effective(index))

    def market_draws(self) -> list[Json]:
        """The market's implied chance of a draw against the rate observed. It needs no model probabilities."""
        market = self._market
        return [
            {
                "bin": index / BINS,
                "n": n,
                "mean_p": market.mean("implied", index),
                **market.rate("draws", index),
            }
            for index, n in enumerate(market.n.tolist())
            if n
        ]
