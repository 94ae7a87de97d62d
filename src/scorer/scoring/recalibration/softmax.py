"""q = softmax(a log p + b + b_competition), and its fit by Newton's method. Forecasts have the shape (3, n)."""

from typing import NamedTuple

import numpy as np

from scorer.scoring.arrays import Array

LEAST_PROBABILITY = 1e-4  # So that a two-way forecast can be given a draw.
_COMPETITION_PENALTY = 100.0
_CLEAR_SHIFT = 0.15  # A competition's terms are held back less once they are this large.
_SHARED_PENALTY = 0.01  # Toward no change. It only keeps a fit finite.
_MOST_STEPS = 50
_CLOSE_ENOUGH = 1e-6


class Terms(NamedTuple):
    a: float
    b: Array  # By outcome.
    by_competition: Array  # By competition and outcome.

    @classmethod
    def none(cls, competitions: int) -> Terms:
        return cls(1.0, np.zeros(3), np.zeros((competitions, 3)))

    def applied(self, forecast: Array, competition: Array) -> Array:
        return self._softmax(_log(forecast), competition)

    def _softmax(self, log_p: Array, competition: Array) -> Array:
        logits = self.a * log_p + (self.b + self.by_competition).T.take(competition, axis=1)
        weights = np.exp(logits - logits.max(axis=0))
        shares: Array = weights / weights.sum(axis=0)
        return shares

    def _moved(self, step: Terms, size: float) -> Terms:
        return Terms(
            self.a + size * step.a, self.b + size * step.b, self.by_competition + size * step.by_competition
        )


def fit_terms(forecast: Array, happened: Array, competition: Array, start: Terms) -> Terms:
    """Minimise the log loss, with a penalty that pulls each competition toward the others.

    The penalty is 100 times the squared terms while they are small, and then grows only as a logarithm. So
    noise is held back, and a league that is really wrong is repaired whole.
    """
    log_p, terms = _log(forecast), start

    def cost(trial: Terms) -> float:
        chance = (trial._softmax(log_p, competition) * happened).sum(axis=0)
        own = _COMPETITION_PENALTY * _CLEAR_SHIFT**2 * np.log1p(_squared_shifts(trial)).sum()
        shared = _SHARED_PENALTY * ((trial.a - 1) ** 2 + trial.b @ trial.b)
        return float(own + shared - np.log(np.maximum(chance, 1e-300)).sum())

    reached = cost(terms)
    for _ in range(_MOST_STEPS):
        step, size = _newton_step(terms, log_p, happened, competition), 1.0
        while (tried := cost(terms._moved(step, size))) > reached and size > _CLOSE_ENOUGH:
            size /= 2
        terms, gained, reached = terms._moved(step, size), reached - tried, tried
        if gained < _CLOSE_ENOUGH:
            break
    return terms


def _log(forecast: Array) -> Array:
    logs: Array = np.log(np.maximum(forecast, LEAST_PROBABILITY))
    return logs


def _squared_shifts(terms: Terms) -> Array:
    squares: Array = np.square(terms.by_competition / _CLEAR_SHIFT).sum(axis=1)
    return squares


def _newton_step(terms: Terms, log_p: Array, happened: Array, competition: Array) -> Terms:
    """Competitions meet only through a and b, so each is solved alone, and the cost is linear in their number."""

    def by_competition(values: Array) -> Array:
        return np.stack(
            [np.bincount(competition, each, len(terms.by_competition)) for each in values], axis=-1
        )

    q = terms._softmax(log_p, competition)
    centred = log_p - (q * log_p).sum(axis=0)
    errors, with_a = by_competition(q - happened), by_competition(q * centred)
    products = by_competition((q[:, None] * q).reshape(9, -1)).reshape(-1, 3, 3)
    curvature = by_competition(q)[:, :, None] * np.eye(3) - products

    pull = 2 * _COMPETITION_PENALTY / (1 + _squared_shifts(terms))
    own_slope = errors + pull[:, None] * terms.by_competition
    own_inverse = np.linalg.inv(curvature + pull[:, None, None] * np.eye(3))
    coupling = np.concatenate(
        [with_a[:, None], curvature], axis=1
    )  # Of (a, b) with each competition's terms.

    slope = np.array([((q - happened) * log_p).sum(), *errors.sum(axis=0)])
    slope += 2 * _SHARED_PENALTY * np.array([terms.a - 1, *terms.b])
    shared = np.column_stack([[(q * centred**2).sum(), *with_a.sum(axis=0)], coupling.sum(axis=0)])
    shared += 2 * _SHARED_PENALTY * np.eye(4)

    through = coupling @ own_inverse
    shared -= np.einsum("cij,ckj->ik", through, coupling)
    step = -np.linalg.solve(shared, slope - np.einsum("cij,cj->i", through, own_slope))
    own_step = -np.einsum("cij,cj->ci", own_inverse, own_slope + step @ coupling)
    return Terms(float(step[0]), step[1:], own_step)
