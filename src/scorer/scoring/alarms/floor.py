"""The draw floor: is a model giving the draw anything like its due? It needs no results."""

from typing import NamedTuple

import numpy as np

from scorer.scoring.arrays import Array, ratio
from scorer.scoring.events.fields import DRAW_LABEL
from scorer.scoring.measures.intervals import wilson
from scorer.scoring.measures.rows import Rows
from scorer.scoring.rules import Rules

STATES = ("too_few", "ok", "below", "breached")  # From best to worst.
TOO_FEW, OK, BELOW, BREACHED = range(4)
# Rows with probabilities, rows with a label only, and with --label-floor the emitted labels of all rows.
TESTS = ("probability", "label", "emitted")
SUMS = ("rows", "emission", "base_rate")

MIN_ROWS = 100
LATEST, VERY_LATEST = 500, 100
_Z = 3.0
_ROUNDING = 1e-12


class Verdict(NamedTuple):
    """For each model: the worst state among its tests, and that test's figures."""

    state: Array
    test: Array
    n: Array
    emission: Array
    floor: Array
    label_ratio: Array


def add_up(rows: Rows, group: Array, groups: int, base_rates: Array) -> Array:
    """Return the sums that `judge` needs, with the shape (groups, TESTS, SUMS)."""
    names_draw = rows.emitted == DRAW_LABEL
    cell = group * len(TESTS) + ~rows.has_probabilities
    weights = (None, rows.emission, base_rates.take(rows.competition))
    flat = np.stack([np.bincount(cell, each, groups * len(TESTS)) for each in weights], axis=-1, dtype=float)
    sums = flat.reshape(groups, len(TESTS), len(SUMS))
    sums[:, 2, 0] = sums[:, 0, 0] + sums[:, 1, 0]
    sums[:, 2, 1] = np.bincount(group[names_draw], minlength=groups)
    return sums


def judge(sums: Array, rules: Rules, sample: Array | None = None) -> Verdict:
    """Judge each group. `sample` replaces each test's rows as its sample size: pooled, it is fixtures."""
    rows, emitted, base_rate = sums.transpose(2, 0, 1)
    n = rows if sample is None else sample
    emission = ratio(emitted, rows)
    floor = ratio(base_rate, rows) * [rules.probability_ratio, rules.label_ratio, 0]
    if rules.draw_floor is not None:
        floor[:, :2] = np.where(rows[:, :2] > 0, rules.draw_floor, np.nan)
    floor[:, 2] = rules.label_floor or 0
    under = [n < MIN_ROWS, wilson(emission, n, _Z)[1] < floor, emission < floor - _ROUNDING]
    state = np.select(under, [TOO_FEW, BREACHED, BELOW], OK)

    # The worst state wins, then the larger sample. The test of emitted labels speaks only when it is failed.
    rank = state * (rows.max(initial=0) + 1) + rows
    rank[:, 2] = np.where(state[:, 2] >= BELOW, rank[:, 2] - rows[:, 2], -1)
    test = rank.argmax(axis=1)
    worst = np.arange(len(test)), test
    return Verdict(state[worst], test, n[worst], emission[worst], floor[worst], emission[:, 2])


def judge_latest(latest: Verdict, very_latest: Verdict) -> Verdict:
    """A new release that breaches must not hide behind the healthy rows before it."""
    return latest._replace(state=np.where(very_latest.state == BREACHED, BREACHED, latest.state))
