"""Calibration drift: the bets of a Shiryaev-Roberts e-detector (Shin, Ramdas and Rinaldo, "E-detectors").

Each of 23 bets wins on average only if the forecasts are wrong in one particular way, by more than
TOLERANCE. The detector restarts every bet every day, and fires when their mean wealth is large.
"""

import numpy as np

from scorer.scoring.arrays import Array, positions_within
from scorer.scoring.events.fields import OUTCOMES
from scorer.scoring.measures.scores import one_hot

TOLERANCE = 0.02
FIRE_AT, CLEAR_UNDER = 100_000.0, 100.0
_LONGEST_PRODUCT = 256  # No payoff is under 1/5 or over 5, so a product of this many cannot overflow.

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

    base = np.maximum(forecast, _SMALLEST_BASE)
    log_base = np.log(base, out=base)
    log_bets = [*(power * log_base for power in _POWERS), _SWAP_POWER * (log_base[::-1] - log_base)]
    at_outcome = outcome.astype(np.intp) * len(outcome) + np.arange(len(outcome))
    for shaped, log_bet in zip(paid[3 * len(_TILTS) :], log_bets, strict=True):
        bet = np.exp(log_bet, out=log_bet)
        price = np.einsum("on,on->n", bet, forecast) + TOLERANCE * (bet.max(axis=0) - bet.min(axis=0))
        np.divide(bet.take(at_outcome), price, out=shaped)
    return paid


def log_payoffs(paid: Array, starts: Array) -> Array:
    """Sum the logs of payoffs over runs, such as days, that begin at `starts`. The shape is (runs, BETS)."""
    position = positions_within(np.diff(starts, append=paid.shape[1]))
    cuts = np.flatnonzero(position % _LONGEST_PRODUCT == 0)
    products = paid if len(cuts) == len(position) else np.multiply.reduceat(paid, cuts, axis=1)
    logs: Array = np.ascontiguousarray(np.log(products).T)
    return logs if len(cuts) == len(starts) else np.add.reduceat(logs, cuts.searchsorted(starts))
