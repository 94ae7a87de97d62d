"""How far forecasts missed during a drift, and whether the market missed with them.

A bad model misses matches that the market got right. A bad feed of results makes both look wrong.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from scorer.scoring.alarms.drift import CAUSES
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import AWAY, HOME
from scorer.scoring.measures.rows import Rows

# What a cause is about. The favourite is the side that the forecast finds likelier.
type Subject = Literal["home", "draw", "away", "favourite"]
SUBJECTS: tuple[Subject, ...] = ("home", "draw", "away", "favourite")
_SUMS = np.dtype(
    [
        ("n", float),
        ("priced", float),
        *((name, float, len(SUBJECTS)) for name in ("forecast", "observed", "market_miss")),
    ]
)
WIDTH = _SUMS.itemsize // 8


class Miss(NamedTuple):
    """The share of `n` rows in which the subject was forecast to happen, and did."""

    n: int = 0
    forecast: float = math.nan
    observed: float = math.nan
    market_missed: bool | None = None  # None if under half of the rows have odds.

    @property
    def size(self) -> float:
        """In percentage points."""
        return 100 * abs(self.observed - self.forecast)


def subject_of(bet: int) -> Subject:
    return next((subject for subject in SUBJECTS if CAUSES[bet].startswith(subject)), "favourite")


def terms(rows: Rows) -> Array:
    """Return what each scored row adds to the sums, with the shape (WIDTH, n)."""
    favours_home = rows.forecast[HOME] >= rows.forecast[AWAY]
    priced = ~np.isnan(rows.market[0])
    parts = [np.ones(len(rows)), priced]
    for vector in (rows.forecast, rows.happened, np.where(priced, rows.happened - rows.market, 0)):
        parts += [*vector, np.where(favours_home, vector[HOME], vector[AWAY])]
    return np.stack(parts)


def measure(flat: Array, bet: int) -> Miss:
    """The market missed too if it was off the same way, by at least half as much."""
    sums, index = np.ascontiguousarray(flat).view(_SUMS)[0], SUBJECTS.index(subject_of(bet))
    if not sums["n"]:
        return Miss()
    forecast, observed = (float(sums[name][index] / sums["n"]) for name in ("forecast", "observed"))
    market_missed = None
    if sums["priced"] >= sums["n"] / 2:
        miss, market_miss = observed - forecast, sums["market_miss"][index] / sums["priced"]
        market_missed = bool(market_miss * np.sign(miss) >= abs(miss) / 2)
    return Miss(int(sums["n"]), forecast, observed, market_missed)
