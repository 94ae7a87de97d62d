"""Calibration drift: a Shiryaev-Roberts e-detector (Shin, Ramdas and Rinaldo, "E-detectors").

Each of 23 bets wins on average only if the forecasts are wrong in one particular way, by more than
TOLERANCE. The detector restarts every bet every day, and fires when their mean wealth is large.
"""

from typing import NamedTuple

import numpy as np

from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import OUTCOMES
from scorer.scoring.measures.scores import one_hot

TOLERANCE = 0.02
FIRE_AT, CLEAR_UNDER = 100_000.0, 100.0
_MAX_DAILY_LOG = 600.0

_TILTS = np.array([0.15, 0.4, 1, -0.15, -0.4, -1])
_POWERS = np.array([-0.5, -0.2, 0.25, 0.6])
_SWAP_POWER = 0.3
_SMALLEST_BASE = 0.1

CAUSES = (
    *(f"{name}_too_{'low' if tilt > 0 else 'high'}" for name in OUTCOMES for tilt in _TILTS),
    *("overconfident" if power < 0 else "underconfident" for power in _POWERS),
    "sides_swapped",
)
BETS = len(CAUSES)


class Verdict(NamedTuple):
    """The state of many detectors, or of one detector on many days."""

    wealth: Array  # R, with the bets on the last axis.
    firing: Array
    evidence: Array  # S, the mean of R before it is capped. NaN with nothing to test.

    @classmethod
    def untested(cls, *shape: int) -> Verdict:
        return cls(np.zeros((*shape, BETS)), np.zeros(shape, bool), np.full(shape, np.nan))

    @property
    def cause(self) -> Array:
        """Index CAUSES by the richest bet."""
        richest: Array = self.wealth.argmax(axis=-1)
        return richest


def payoffs(forecast: Array, outcome: Array) -> Array:
    """Return e = r[y] / (p.r + d (max r - min r)) for each bet r, as (BETS, n), for forecasts of shape (3, n)."""
    happened = one_hot(outcome).astype(float)
    paid = np.empty((BETS, len(outcome)))

    # A tilt is 1 + gain on one class and 1 on the others.
    gain = np.expm1(_TILTS)[:, None]
    for index, tilted in enumerate(paid[: 3 * len(_TILTS)].reshape(3, len(_TILTS), -1)):
        price = gain * forecast[index]
        price += 1 + TOLERANCE * np.abs(gain)
        np.multiply(gain, happened[index], out=tilted)
        tilted += 1
        tilted /= price

    log_base = np.log(np.maximum(forecast, _SMALLEST_BASE))
    log_bets = [*(power * log_base for power in _POWERS), _SWAP_POWER * (log_base[::-1] - log_base)]
    for shaped, log_bet in zip(paid[3 * len(_TILTS) :], log_bets, strict=True):
        bet = np.exp(log_bet, out=log_bet)
        price = (bet * forecast).sum(axis=0) + TOLERANCE * (bet.max(axis=0) - bet.min(axis=0))
        np.divide((bet * happened).sum(axis=0), price, out=shaped)
    return paid


def advance(wealth: Array, firing: Array, log_payoff: Array) -> Verdict:
    """Play one day, whose summed log payoffs have the bets on the last axis."""
    wealth = (wealth + 1) * np.exp(np.minimum(log_payoff, _MAX_DAILY_LOG))
    evidence = wealth.sum(axis=-1) / BETS
    firing = (evidence >= FIRE_AT) | (firing & (evidence >= CLEAR_UNDER))
    # The cap lets the alarm clear soon after a fix.
    wealth *= (FIRE_AT / np.maximum(evidence, FIRE_AT))[..., None]
    return Verdict(wealth, firing, evidence)


def run_days(daily_log_payoffs: Array) -> Verdict:
    """Return the verdict after each day, for log payoffs of shape (days, ..., BETS)."""
    path = Verdict.untested(*daily_log_payoffs.shape[:-1])
    today = Verdict.untested(*daily_log_payoffs.shape[1:-1])
    for day, log_payoff in enumerate(daily_log_payoffs):
        today = advance(today.wealth, today.firing, log_payoff)
        path.wealth[day], path.firing[day], path.evidence[day] = today
    return path
