"""Does confidence tell anything about draws? Among picks of home alone or away alone."""

import numpy as np

from scorer.scoring.analyses.sums import Rates, Slice
from scorer.scoring.analyses.types import ByConfidence, Half
from scorer.scoring.arrays import run_starts
from scorer.scoring.events.fields import AWAY, DRAW, HOME
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.scores import BINS, calibration_bin

_MOST_LEVELS = 12


class Confidence:
    """Few distinct values are a level each, and many are cut into tenths of the rows.

    Where no row has a confidence, the probability given to the pick stands in for it.
    """

    def __init__(self, rows: Rows) -> None:
        stated = rows.sent("confidence")
        stated = np.sort(stated[~np.isnan(stated)])
        self._stated = len(stated) > 0
        if self._stated:
            starts = run_starts(stated)
            if len(starts) > _MOST_LEVELS:
                starts = np.unique(stated.searchsorted(stated[np.arange(10) * len(stated) // 10]))
            self._lows, self._highs = stated[starts], stated[np.append(starts[1:], 0) - 1]
            self._middle = max(1, int(np.abs(starts - len(stated) / 2).argmin()))
        else:
            self._lows, self._highs = np.arange(BINS) / BINS, np.arange(1, BINS + 1) / BINS
            self._middle = BINS // 2
        self._levels = Rates(len(self._lows), "draws", "hits")
        self._halves = Rates(2, "draws")

    def add(self, rows: Slice) -> None:
        home = rows.emitted == 1 << HOME
        sided = home | (rows.emitted == 1 << AWAY)
        if self._stated:
            confidence = rows.sent("confidence")
            # With so few edges, comparing with each is several times quicker than a binary search.
            level = (confidence >= self._lows[1:, None]).sum(axis=0)
            counted = sided & ~np.isnan(confidence)
        else:
            level = calibration_bin(np.where(home, rows.forecast[HOME], rows.forecast[AWAY]))
            counted = sided & rows.has_probabilities
        self._levels.add(rows, level, counted, draws=rows.happened[DRAW], hits=rows.hit)
        self._halves.add(rows, (level >= self._middle).astype(np.intp), counted, draws=rows.happened[DRAW])

    def summary(self) -> ByConfidence:
        levels, halves = self._levels, self._halves
        return {
            "basis": "confidence" if self._stated else "probability",
            "levels": [
                {
                    "from": float(self._lows[level]),
                    "to": float(self._highs[level]),
                    "n": n,
                    "draws": levels.rate("draws", level),
                    "hits": levels.rate("hits", level),
                }
                for level, n in enumerate(levels.n.tolist())
                if n
            ],
            "lower_half": Half(n=int(halves.n[0]), draws=halves.rate("draws", 0)),
            "upper_half": Half(n=int(halves.n[1]), draws=halves.rate("draws", 1)),
        }
