"""The draw floor: is a model giving the draw anything like its due? It needs no results."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from scorer.scoring.arrays import Array, ratio
from scorer.scoring.events.fields import DRAW_LABEL
from scorer.scoring.measures.intervals import wilson
from scorer.scoring.measures.rows import Rows
from scorer.scoring.rules import Rules

type FloorState = Literal["too_few", "ok", "below", "breached"]
type FloorTest = Literal["probability", "label", "emitted"]

STATES: tuple[FloorState, ...] = ("too_few", "ok", "below", "breached")  # From best to worst.
TOO_FEW, OK, BELOW, BREACHED = range(4)
# Rows with probabilities, rows with a label only, and with --label-floor the emitted labels of all rows.
TESTS: tuple[FloorTest, ...] = ("probability", "label", "emitted")
PROBABILITY, LABEL, EMITTED = range(3)
SUMS = ("rows", "emission", "draw_rate")
ROWS, EMISSION, DRAW_RATE = range(3)

MIN_ROWS = 100
LATEST, VERY_LATEST = 500, 100
_Z = 3.0
_ROUNDING = 1e-12


class Samples(NamedTuple):
    """For each sample of rows: the worst state among its tests, and that test's figures."""

    state: Array
    test: Array
    n: Array
    emission: Array
    floor: Array
    label_ratio: Array


class Sample(NamedTuple):
    """One of Samples."""

    state: int
    test: int
    n: float
    emission: float
    floor: float
    label_ratio: float


class Verdict(NamedTuple):
    """For each model: the fields of Samples for the sample that decided, and what its competitions say."""

    state: Array
    test: Array
    n: Array
    emission: Array
    floor: Array
    label_ratio: Array
    competition: Array  # That sample's name, or None if it is the whole model's.
    competitions: Array  # A dict of those that fail by themselves, worst first, with the Sample of each.


def add_up(rows: Rows, group: Array, groups: int, draw_rates: Array | None = None) -> Array:
    """Return the sums that `judge` needs, with the shape (groups, TESTS, SUMS).

    Every result moves the draw rates, so sums that are kept leave them out, and `with_draw_rates` adds them.
    """
    sums = np.zeros((groups, len(TESTS), len(SUMS)))
    cell = group * len(TESTS) + np.where(rows.has_probabilities, PROBABILITY, LABEL)
    weights = {ROWS: None, EMISSION: rows.emission}
    if draw_rates is not None:
        weights[DRAW_RATE] = draw_rates.take(rows.competition)
    for name, each in weights.items():
        sums[:, :, name] = np.bincount(cell, each, groups * len(TESTS)).reshape(groups, len(TESTS))
    sums[:, EMITTED, ROWS] = sums[:, :, ROWS].sum(axis=1)
    sums[:, EMITTED, EMISSION] = np.bincount(group[rows.emitted == DRAW_LABEL], minlength=groups)
    return sums


def with_draw_rates(sums: Array, draw_rates: Array) -> Array:
    """Complete the sums of groups that each lie in one competition, given its rate."""
    sums = sums.copy()
    sums[:, :, DRAW_RATE] = sums[:, :, ROWS] * draw_rates[:, None]
    return sums


def judge(sums: Array, rules: Rules, sizes: Array | None = None) -> Samples:
    """Judge each group. `sizes` replaces each test's rows as its sample size: pooled, it is fixtures."""
    rows, emitted, draw_rate = sums.transpose(2, 0, 1)
    n = rows if sizes is None else sizes
    emission = ratio(emitted, rows)
    floor = ratio(draw_rate, rows) * [rules.probability_ratio, rules.label_ratio, 0]
    if rules.draw_floor is not None:
        floor = np.where(rows > 0, rules.draw_floor, np.nan)
    floor[:, EMITTED] = rules.label_floor or 0
    under = [n < MIN_ROWS, wilson(emission, n, _Z)[1] < floor, emission < floor - _ROUNDING]
    state = np.select(under, [TOO_FEW, BREACHED, BELOW], OK)
    test = _deciding_test(state, rows)
    worst = np.arange(len(test)), test
    return Samples(state[worst], test, n[worst], emission[worst], floor[worst], emission[:, EMITTED])


def _deciding_test(state: Array, rows: Array) -> Array:
    """The worse state decides, then the larger sample. Emitted labels speak only when they fail worst of all."""
    worse = state[:, LABEL] > state[:, PROBABILITY]
    larger = (state[:, LABEL] == state[:, PROBABILITY]) & (rows[:, LABEL] > rows[:, PROBABILITY])
    test = np.where(worse | larger, LABEL, PROBABILITY)
    worst_of_all = state[:, EMITTED] > np.maximum(state[:, PROBABILITY], state[:, LABEL])
    return np.where(worst_of_all & (state[:, EMITTED] >= BELOW), EMITTED, test)


def judge_latest(latest: Samples, very_latest: Samples) -> Samples:
    """A new release that breaches must not hide behind the healthy rows before it."""
    hidden = (very_latest.state == BREACHED) & (latest.state != BREACHED)
    return Samples(*(np.where(hidden, short, long) for long, short in zip(latest, very_latest, strict=True)))


def verdict(whole: Samples, failing: Mapping[int, Mapping[str, Sample]]) -> Verdict:
    """A model fails as badly as its worst competition. `failing` is keyed by position in `whole`."""
    figures = [values.copy() for values in whole]
    competition, competitions = np.full(len(whole.state), None), np.full(len(whole.state), {})
    for model, samples in failing.items():
        ranked = sorted(samples.items(), key=_worst_first)
        competitions[model] = dict(ranked)
        name, worst = ranked[0]
        if worst.state > whole.state[model]:
            competition[model] = name
            for values, value in zip(figures, worst, strict=True):
                values[model] = value
    return Verdict._make([*figures, competition, competitions])


def _worst_first(named: tuple[str, Sample]) -> tuple[int, float, str]:
    name, sample = named
    return -sample.state, round(sample.emission - sample.floor, 9), name
