"""The scores of one forecast. Lower is better for all of them.

Each takes forecasts of shape (3, n), in the order home, draw, away, and what happened as a one-hot array
of the same shape. A score added to SCORES is tallied, windowed and reported with the others.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import AWAY, HOME, OUTCOMES

PROBABILITY_FLOOR = 1e-12
BINS = 10


def one_hot(outcome: Array) -> Array:
    happened: Array = outcome == np.arange(3, dtype=np.uint8)[:, None]
    return happened


def chance_given(forecast: Array, happened: Array) -> Array:
    """Return the probability that each forecast gave to what happened."""
    chance: Array = (forecast * happened).sum(axis=0)
    return chance


def log_loss(forecast: Array, happened: Array) -> Array:
    """In nats, from 0 to 27.6: an outcome that was ruled out counts as PROBABILITY_FLOOR.

    >>> log_loss(np.array([[0.5], [0.3], [0.2]]), one_hot(np.array([HOME]))).round(4).tolist()
    [0.6931]
    """
    loss: Array = 0 - np.log(np.maximum(chance_given(forecast, happened), PROBABILITY_FLOOR))
    return loss


def class_brier(outcome: int, forecast: Array, happened: Array) -> Array:
    """The squared error of one class, from 0 to 1."""
    error: Array = np.square(forecast[outcome] - happened[outcome])
    return error


def brier(forecast: Array, happened: Array) -> Array:
    """The squared error summed over the three classes, from 0 to 2 (Brier, 1950)."""
    error: Array = np.square(forecast - happened).sum(axis=0)
    return error


def ranked_probability_score(forecast: Array, happened: Array) -> Array:
    """From 0 to 1. Outcomes are ordered, so backing home costs less after a draw than after an away win.

    With three classes the two cumulative errors are those of home and of away (Epstein, 1969).

    >>> ranked_probability_score(np.array([[0.6], [0.3], [0.1]]), one_hot(np.array([1]))).round(3).tolist()
    [0.185]
    """
    score: Array = (class_brier(HOME, forecast, happened) + class_brier(AWAY, forecast, happened)) / 2
    return score


SCORES: dict[str, Callable[[Array, Array], Array]] = {
    "log_loss": log_loss,
    "brier": brier,
    "rps": ranked_probability_score,
    **{f"brier_{name}": partial(class_brier, index) for index, name in enumerate(OUTCOMES)},
}


def calibration_bin(probability: Array) -> Array:
    """The small shift keeps 0.3, which is just under 3/10 in binary, in the bin that starts at 0.3."""
    bins: Array = np.minimum((probability * BINS + 1e-6).astype(np.intp), BINS - 1)
    return bins


def implied_probabilities(odds: Array) -> Array:
    """Normalise the inverses of decimal odds of shape (3, n)."""
    inverse = 1 / odds
    implied: Array = inverse / inverse.sum(axis=0)
    return implied
