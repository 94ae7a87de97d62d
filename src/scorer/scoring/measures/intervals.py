"""Confidence intervals."""

import numpy as np

from scorer.scoring.arrays import Array, ratio

Z_95 = 1.959963984540054
MIN_FIXTURES_FOR_INTERVAL = 30


def wilson(rate: Array | float, n: Array | float, z: float = Z_95) -> tuple[Array, Array]:
    """Return the Wilson score interval of a rate seen in n trials; NaN where n is 0.

    >>> [round(float(end), 4) for end in wilson(0.5, 100)]
    [0.4038, 0.5962]
    """
    pull = ratio(z * z, n)
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(np.maximum(pull * rate * (1 - rate), 0) + pull * pull / 4) / (1 + pull)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def t_95(degrees: Array | float) -> Array:
    """Return Student's two-sided 95% quantile, by Fisher's expansion. From 29 degrees it is right to 1e-5.

    >>> round(float(t_95(29)), 4)
    2.0452
    """
    z, inverse = Z_95, ratio(1, degrees)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    quantile: Array = z + inverse * (terms[0] + inverse * (terms[1] + inverse * terms[2]))
    return quantile


def margin_of_mean(fixtures: Array | float, rows: Array | float, squared_residuals: Array | float) -> Array:
    """Return half the width of the 95% t interval of a mean over rows, clustered by fixture.

    A fixture's residual is the sum of its rows' distances from the mean. NaN under 30 fixtures.
    """
    error = ratio(np.sqrt(np.maximum(squared_residuals, 0) * ratio(fixtures, fixtures - 1)), rows)
    return np.where(np.asarray(fixtures) >= MIN_FIXTURES_FOR_INTERVAL, t_95(fixtures - 1) * error, np.nan)


def clustered_margin(sums: Array, counts: Array) -> float:
    """Return `margin_of_mean` from each fixture's sum and number of rows."""
    residuals = sums - counts * ratio(sums.sum(), counts.sum())
    return float(margin_of_mean(int(np.count_nonzero(counts)), counts.sum(), np.square(residuals).sum()))
