"""Counts and sums over scored rows. Tallies add and subtract; ratios are taken last, in `Ratios`."""

import numpy as np

from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import OUTCOMES
from scorer.scoring.measures import scores
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.scores import BINS, SCORES

# A label's log loss is about 13 where a probability's is about 1, so the two kinds are tallied apart.
FORECAST_KINDS = ("label", "probability")
SUMS = (*SCORES, "floored", "market_n", "market_log_loss", "gap", "gap_squared")
_LABEL_MASKS = 8

TALLY = np.dtype(
    [
        ("confusion", float, (len(FORECAST_KINDS), _LABEL_MASKS, 3)),  # By kind, emitted label and outcome.
        *((name, float, len(FORECAST_KINDS)) for name in SUMS),
        *((f"bin_{name}", float, (3, BINS)) for name in ("n", "hits", "p", "variance")),  # By class and bin.
    ]
)
WIDTH = TALLY.itemsize // 8


def by_name(tallies: Array) -> Array:
    """View tallies of shape (n, WIDTH) as n records of TALLY."""
    return np.ascontiguousarray(tallies).view(TALLY)[:, 0]


def tally(rows: Rows, group: Array, groups: int) -> Array:
    """Return the tally of each group of scored rows, with the shape (groups, WIDTH)."""
    flat = np.zeros((groups, WIDTH))
    tallies = by_name(flat)

    def add_up(name: str, index: Array, weights: Array | None = None) -> None:
        cells = tallies[name]
        cells[...] = np.bincount(index, weights, cells.size).reshape(cells.shape)

    # Each index counts through the cells of a field in order, one axis after another.
    kind = group * len(FORECAST_KINDS) + rows.has_probabilities
    label = kind * _LABEL_MASKS + rows.emitted
    add_up("confusion", label * len(OUTCOMES) + rows.outcome)
    for name in SCORES:
        add_up(name, kind, rows.score(name))
    add_up("floored", kind[scores.chance_given(rows.forecast, rows.happened) < scores.PROBABILITY_FLOOR])

    priced = _where(~np.isnan(rows.market[0]))
    market_loss = rows.market_log_loss[priced]
    gap = rows.log_loss[priced] - market_loss
    for name, weights in (
        ("market_n", None),
        ("market_log_loss", market_loss),
        ("gap", gap),
        ("gap_squared", gap * gap),
    ):
        add_up(name, kind[priced], weights)

    stated = _where(rows.has_probabilities)
    probability = rows.forecast[:, stated]
    outcome = group[stated] * len(OUTCOMES) + np.arange(len(OUTCOMES))[:, None]
    cell = (outcome * BINS + scores.calibration_bin(probability)).ravel()
    add_up("bin_n", cell)
    add_up("bin_hits", cell, rows.happened[:, stated].ravel())
    add_up("bin_p", cell, probability.ravel())
    add_up("bin_variance", cell, (probability * (1 - probability)).ravel())
    return flat


def _where(mask: Array) -> Array | slice:
    """Select by a mask, without copying in the usual case that it holds everywhere."""
    return slice(None) if mask.all() else np.flatnonzero(mask)
