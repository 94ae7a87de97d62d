"""Fitting a model's repair, and judging it on matches later than those it was fitted on."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from scorer.errors import ScorerError
from scorer.scoring.arrays import Array, order_by, ratio
from scorer.scoring.book import Book
from scorer.scoring.events.fields import DAY_MS, LABELS, UNKNOWN_COMPETITION
from scorer.scoring.measures import scores
from scorer.scoring.measures.intervals import clustered_margin
from scorer.scoring.measures.rows import Rows
from scorer.scoring.recalibration.calibration import (
    FORMAT_VERSION,
    Advice,
    Calibration,
    Chances,
    ModelRepair,
    Period,
    Shifts,
    Trial,
)
from scorer.scoring.recalibration.softmax import Terms, fit_terms
from scorer.scoring.settlement.store import NO_TIME

LEAST_FIXTURES = 100
# A gain is worth acting on from this much log loss, or if it mends an outcome's share that is this far off.
LEAST_GAIN, LEAST_BIAS = 0.005, 0.03
_STRETCHES = 6
_PRIOR_ROWS = 10  # A rare label's chances are pulled toward the base rates, as if by this many matches.
# One competition among many can be far wrong and move the whole by little.
_COMPETITION_GAIN, _COMPETITION_ERRORS = 0.02, 3


class _History(NamedTuple):
    """One model's scored rows, in order of match time."""

    forecast: Array
    happened: Array
    has_probabilities: Array
    label: Array
    competition: Array

    def cut(self, rows: slice | Array) -> _History:
        return _History(*(values[..., rows] for values in self))


class _Fit(NamedTuple):
    terms: Terms
    by_label: Array

    @classmethod
    def to(cls, history: _History, start: Terms) -> _Fit:
        stated, picks = history.cut(history.has_probabilities), history.cut(~history.has_probabilities)
        counts = np.stack([np.bincount(picks.label, each, 8) for each in picks.happened], axis=1)
        base_rates = (history.happened.sum(axis=1) + 1) / (len(history.label) + 3)
        by_label = (counts + _PRIOR_ROWS * base_rates) / (counts.sum(axis=1, keepdims=True) + _PRIOR_ROWS)
        return cls(fit_terms(stated.forecast, stated.happened, stated.competition, start), by_label)

    def losses(self, history: _History) -> Array:
        repaired = self.terms.applied(history.forecast, history.competition)
        forecast = np.where(history.has_probabilities, repaired, self.by_label[history.label].T)
        return scores.log_loss(forecast, history.happened)


def fit(book: Book, model: str | None = None) -> Calibration:
    """Fit the repair of one model, or of each, on its scored rows since any reset."""
    settlement, every = book.settlement, book.select(model, window="all")
    index = every.index[every.watched]
    if not len(index):
        whose = "No prediction" if model is None else f"No prediction by {model!r}"
        raise ScorerError(f"{whose} has been scored, so there is nothing to fit a repair on.")
    rows = Rows(settlement, index)
    order = order_by(rows.model, rows.of_match("time"), settlement.match_ids.ranks(rows.match))
    models, starts = np.unique(rows.model.take(order), return_index=True)
    by_model = zip(settlement.models.decode(models), np.split(index.take(order), starts[1:]), strict=True)
    repairs = {name: _repair(Rows(settlement, own)) for name, own in by_model}
    advice: Advice = "apply" if any(each.advice == "apply" for each in repairs.values()) else "leave"
    return Calibration(FORMAT_VERSION, advice, dict(sorted(repairs.items())))


def _repair(rows: Rows) -> ModelRepair:
    if len(rows) < LEAST_FIXTURES:
        return ModelRepair(
            advice="leave", why=f"It has {len(rows)} scored fixtures, and a fit needs {LEAST_FIXTURES}."
        )
    used, competition = np.unique(rows.competition, return_inverse=True)
    names = rows.settlement.competitions.decode(used).to_list()
    history = _History(rows.forecast, rows.happened, rows.has_probabilities, rows.emitted, competition)
    times, terms = rows.of_match("time"), Terms.none(len(used))

    boundaries, losses = _boundaries(times), []
    for start, stop in pairwise(boundaries):
        fitted = _Fit.to(history.cut(slice(start)), terms)
        losses.append(fitted.losses(history.cut(slice(start, stop))))
        terms = fitted.terms
    tried = slice(boundaries[0], None)
    before, after = rows.log_loss[tried], np.concatenate(losses)
    trial = _trial(before, after, times[tried])
    bias = np.abs((rows.forecast - rows.happened).mean(axis=1)).max()
    advice, why = _advise(trial, bias, before - after, competition[tried], names)

    terms, by_label = _Fit.to(history, terms)
    labels: dict[Any, Chances] = {
        text: Chances(*_rounded(by_label[mask], 6)) for mask, text in LABELS.items()
    }
    shifts = {name: Shifts(*_rounded(own)) for name, own in zip(names, terms.by_competition, strict=True)}
    return ModelRepair(
        advice=advice,
        why=why,
        fitted_on=len(rows),
        walk_forward=trial,
        a=round(terms.a, 4),
        b=Shifts(*_rounded(terms.b)),
        competitions={name: own for name, own in sorted(shifts.items()) if own != Shifts(0, 0, 0)},
        labels={} if rows.has_probabilities.all() else labels,
    )


def _boundaries(times: Array) -> list[int]:
    """Cut the history into stretches between match days, or by count if it has too few days."""
    even = np.arange(1, _STRETCHES) * len(times) // _STRETCHES
    days = times // DAY_MS
    by_day = days.searchsorted(days.take(even))
    cuts = by_day if np.diff(by_day, prepend=0).all() else even
    return [*cuts.tolist(), len(times)]


def _trial(before: Array, after: Array, times: Array) -> Trial:
    gains, dated = before - after, times[times != NO_TIME].astype("datetime64[ms]").astype("datetime64[D]")
    gain, margin = float(gains.mean()), clustered_margin(gains, np.ones(len(gains)))
    return Trial(
        fixtures=len(gains),
        period=Period(str(dated[0]), str(dated[-1])) if len(dated) else Period(None, None),
        log_loss_before=round(float(before.mean()), 6),
        log_loss_after=round(float(after.mean()), 6),
        gain=round(gain, 6),
        interval=(round(gain - margin, 6), round(gain + margin, 6)),
    )


def _advise(
    trial: Trial, bias: float, gains: Array, competition: Array, names: list[str]
) -> tuple[Advice, str]:
    low, high = trial.interval
    period = f" from {trial.period.first} to {trial.period.last}" if trial.period.first else ""
    measured = (
        f"On {trial.fixtures:,} later fixtures{period}, the repair takes log loss from {trial.log_loss_before:.4f} "
        f"to {trial.log_loss_after:.4f}: a gain of {trial.gain:.4f} (95% interval {low:.4f} to {high:.4f})."
    )
    if low > 0 and (trial.gain >= LEAST_GAIN or bias >= LEAST_BIAS):
        return "apply", measured
    n, total, squares = (np.bincount(competition, each, len(names)) for each in (None, gains, gains**2))
    mean, errors = ratio(total, n), ratio(total, np.sqrt(squares))
    clear = np.flatnonzero((mean >= _COMPETITION_GAIN) & (errors >= _COMPETITION_ERRORS))
    if len(clear) and trial.gain > 0:
        worst = clear[mean[clear].argmax()]
        where = "matches of no competition" if names[worst] == UNKNOWN_COMPETITION else names[worst]
        return "apply", f"{measured} In {where} it is {mean[worst]:.4f}."
    return "leave", f"{measured} That is {'too small to act on' if low > 0 else 'no clear gain'}."


def _rounded(values: Array, digits: int = 4) -> list[float]:
    rounded: list[float] = (values.round(digits) + 0.0).tolist()
    return rounded
