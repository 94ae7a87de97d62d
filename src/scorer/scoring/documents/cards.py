"""Scorecards as the JSON cards of a report."""

from functools import cache
from typing import Any, cast

import numpy as np

from scorer.scoring.arrays import Array
from scorer.scoring.documents import alarm_cards
from scorer.scoring.documents.types import Card
from scorer.scoring.events.fields import LABELS, OUTCOMES
from scorer.scoring.measures.scores import SCORES
from scorer.scoring.measures.tally import FORECAST_KINDS
from scorer.scoring.scorecards import Ratios, Scorecards

type Columns = dict[str, list[Any] | Columns]  # Nested as in a card, with a value for each model.

_CLASS_COUNTS = ("actual", "named", "sole")
_CLASS_RATIOS = ("precision", "recall", "sole_precision", "sole_recall")
_CLASS_SCORES = tuple(f"brier_{name}" for name in OUTCOMES)
_AT_ONCE = 4096


def cards(scorecards: Scorecards, window: str) -> list[Card]:
    """Return one card for each name. Its early warning is left unjudged, since that takes every book.

    Cards share the parts in which they are equal, so change none in place.
    """
    chunks = (slice(start, start + _AT_ONCE) for start in range(0, len(scorecards.names), _AT_ONCE))
    return [cast(Card, card) for some in chunks for card in _records(_columns(scorecards, window, some))]


def _columns(scorecards: Scorecards, window: str, some: slice) -> Columns:
    tallies = scorecards.tallies[window][some]
    figures = Ratios(tallies)
    return _scores(figures) | {
        "fixtures": _counts(figures.n),
        "active": scorecards.active[some].tolist(),
        **{name: ratios(values) for name, values in figures.calibration.items()},
        "confusion": list(map(cache(_confusion), map(bytes, figures.confusion.astype(np.int64)))),
        "classes": {name: _class(figures, index) for index, name in enumerate(OUTCOMES)},
        "kinds": {kind: _scores(Ratios(tallies, kind)) for kind in FORECAST_KINDS},
        "draw_floor": alarm_cards.draw_floors(
            scorecards.window_floor or scorecards.draw_floor, scorecards.draw_floor, some
        ),
        "drift": alarm_cards.drifts(scorecards.drift, some),
        "early_warning": [alarm_cards.UNJUDGED] * len(tallies),
    }


def interval(mean: float | None, margin: float | None) -> list[float] | None:
    if mean is None or margin is None or np.isnan(margin):
        return None
    return [round(mean - margin, 12), round(mean + margin, 12)]


def _scores(figures: Ratios) -> Columns:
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


def _confusion(counts: bytes) -> dict[str, dict[str, int]]:
    table = np.frombuffer(counts, np.int64).reshape(-1, len(OUTCOMES)).tolist()
    return {
        label: dict(zip(OUTCOMES, table[mask], strict=True))
        for mask, label in LABELS.items()
        if any(table[mask])
    }


def _class(figures: Ratios, index: int) -> Columns:
    n, mean_p, hits = (figures.bins[name][:, index] for name in ("n", "mean_p", "hits"))
    empty = {"n": 0, "mean_p": None, "hits": 0}
    return {
        **{name: _counts(figures.classes[name][:, index]) for name in _CLASS_COUNTS},
        **{name: ratios(figures.classes[name][:, index]) for name in _CLASS_RATIOS},
        "brier": ratios(figures.mean(_CLASS_SCORES[index])),
        "bins": [
            [
                {"n": n, "mean_p": mean_p, "hits": hits} if n else empty
                for n, mean_p, hits in zip(*bins, strict=True)
            ]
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


def _records(columns: Columns) -> list[dict[str, Any]]:
    """Turn nested columns into nested records."""
    values = [_records(column) if isinstance(column, dict) else column for column in columns.values()]
    records = [dict(zip(columns, record, strict=True)) for record in zip(*values, strict=True)]
    # With no rows behind them, records are all alike.
    blank = next((record for record in records if record.get("n") == 0), None)
    return [blank if blank and record == blank else record for record in records]
