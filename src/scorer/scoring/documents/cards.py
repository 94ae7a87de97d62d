"""Scorecards as the JSON cards of a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scorer.scoring.alarms import drift, floor
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import LABELS, OUTCOMES
from scorer.scoring.measures.scores import SCORES
from scorer.scoring.measures.tally import KINDS
from scorer.scoring.scorecards import Figures, Scorecards

Card = dict[str, Any]

_CLASS_COUNTS = ("actual", "named", "sole")
_CLASS_RATIOS = ("precision", "recall", "sole_precision", "sole_recall")
_CLASS_SCORES = tuple(f"brier_{name}" for name in OUTCOMES)


def cards(scorecards: Scorecards, window: str) -> list[Card]:
    """Return one card for each name."""
    tallies, verdict, latest = scorecards.tallies[window], scorecards.drift, scorecards.draw_floor
    figures = Figures(tallies)
    untested = np.isnan(verdict.evidence)
    return _records(
        _scores(figures)
        | {
            "fixtures": _counts(figures.n),
            "active": scorecards.active.tolist(),
            **{name: ratios(values) for name, values in figures.calibration.items()},
            "confusion": [
                {
                    label: dict(zip(OUTCOMES, table[mask], strict=True))
                    for mask, label in LABELS.items()
                    if any(table[mask])
                }
                for table in _counts(figures.confusion)
            ],
            "classes": {name: _class(figures, index) for index, name in enumerate(OUTCOMES)},
            "kinds": {kind: _scores(Figures(tallies, kind)) for kind in KINDS},
            "draw_floor": _floor(scorecards.window_floor or latest) | {"latest": _floor(latest)},
            "drift": {
                "firing": np.where(untested, np.array(None), verdict.firing).tolist(),
                "cause": np.where(
                    verdict.firing, np.take(drift.CAUSES, verdict.cause), np.array(None)
                ).tolist(),
                "evidence": [
                    None if np.isnan(value) else float(f"{value:.10g}") for value in verdict.evidence
                ],
            },
        }
    )


def interval(mean: float | None, margin: float | None) -> list[float] | None:
    if mean is None or margin is None or np.isnan(margin):
        return None
    return [round(mean - margin, 12), round(mean + margin, 12)]


def _scores(figures: Figures) -> dict[str, Any]:
    gap = ratios(figures.market_mean("gap"))
    return {
        "n": _counts(figures.n),
        **{name: ratios(values) for name, values in figures.accuracies.items()},
        **{name: ratios(figures.mean(name)) for name in SCORES if name not in _CLASS_SCORES},
        "floored": _counts(figures.total("floored")),
        "market": {
            "n": _counts(figures.total("market_n")),
            "fixtures": _counts(figures.total("market_n")),
            "log_loss": ratios(figures.market_mean("market_log_loss")),
            "gap": gap,
            "interval": list(map(interval, gap, ratios(figures.gap_margin), strict=False)),
        },
    }


def _floor(verdict: floor.Verdict) -> dict[str, Any]:
    return {
        "emission": ratios(verdict.emission),
        "floor": ratios(verdict.floor),
        "state": [floor.STATES[state] for state in verdict.state],
        "n": _counts(verdict.n),
        "kind": [floor.TESTS[test] for test in verdict.test],
        "label_ratio": ratios(verdict.label_ratio),
    }


def _class(figures: Figures, index: int) -> dict[str, Any]:
    n, mean_p, hits = (figures.bins[name][:, index] for name in ("n", "mean_p", "hits"))
    return {
        **{name: _counts(figures.classes[name][:, index]) for name in _CLASS_COUNTS},
        **{name: ratios(figures.classes[name][:, index]) for name in _CLASS_RATIOS},
        "brier": ratios(figures.mean(_CLASS_SCORES[index])),
        "bins": [
            [{"n": n, "mean_p": mean_p, "hits": hits} for n, mean_p, hits in zip(*bins, strict=True)]
            for bins in zip(_counts(n), ratios(mean_p), _counts(hits), strict=True)
        ],
    }


def _counts(values: Array) -> list[Any]:
    counts: list[Any] = values.astype(np.int64).tolist()
    return counts


def ratios(values: Array) -> list[Any]:
    """NaN becomes null. Rounding hides the order in which sums were added."""
    rounded: list[Any] = np.where(np.isnan(values), np.array(None), values.round(12) + 0.0).tolist()
    return rounded


def _records(columns: Mapping[str, Any]) -> list[Card]:
    """Turn nested columns into nested records."""
    values = [_records(column) if isinstance(column, dict) else column for column in columns.values()]
    return [dict(zip(columns, record, strict=True)) for record in zip(*values, strict=True)]
