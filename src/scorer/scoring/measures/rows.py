"""A selection of settled predictions as arrays: what each forecast says, and what it is judged against."""

from functools import cached_property

import numpy as np

from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import ALL_THREE, DRAW, DRAW_LABEL, ODDS, PROBABILITIES, SCORED
from scorer.scoring.measures import scores
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_CODE, NO_TIME

# Both by label bitmask, then outcome.
_CONTAINS = (np.arange(8)[:, None] >> np.arange(3) & 1).astype(bool)
NAMED_BY = _CONTAINS & (np.arange(8) != ALL_THREE)[:, None]
_EVEN_SPLIT = _CONTAINS / np.maximum(_CONTAINS.sum(axis=1, keepdims=True), 1)

_HOUR_MS = 3_600_000
_TIE_BITS = 18
_LAST_ORDERED_MS = 2**43 - 1  # The year 2248.


class Rows:
    """Each attribute is computed on first use. Vectors have the shape (3, n)."""

    def __init__(self, settlement: Settlement, index: Array) -> None:
        self.settlement = settlement
        self.index = index

    def __len__(self) -> int:
        return len(self.index)

    def sent(self, name: str) -> Array:
        return self.settlement.predictions.take(name, self.index)

    def of_match(self, name: str) -> Array:
        return self.settlement.matches.take(name, self.match)

    @cached_property
    def match(self) -> Array:
        return self.sent("match_id").astype(np.intp)

    @cached_property
    def model(self) -> Array:
        return self.sent("model").astype(np.intp)

    @cached_property
    def state(self) -> Array:
        return self.settlement.rows["state"].take(self.index)

    @cached_property
    def current(self) -> Array:
        """Mark each model's one row for a fixture: the scored one, or the latest pending one."""
        return self.settlement.rows["current"].take(self.index)

    @cached_property
    def scored(self) -> Array:
        scored: Array = self.state == SCORED
        return scored

    @cached_property
    def outcome(self) -> Array:
        return self.of_match("outcome")

    @cached_property
    def happened(self) -> Array:
        return scores.one_hot(self.outcome)

    @cached_property
    def competition(self) -> Array:
        named = self.of_match("competition")
        unnamed = np.flatnonzero(named == 0)
        own = self.settlement.predictions.take("competition", self.index.take(unnamed))
        named[unnamed] = np.where(own == 0, self.settlement.unknown, own)
        return named

    @cached_property
    def joined(self) -> Array:
        return self.settlement.rows["joined"].take(self.index)

    @cached_property
    def deadline(self) -> Array:
        return self.settlement.deadlines(self.index)

    @cached_property
    def received_at(self) -> Array:
        return self.settlement.predictions.received_at(self.index)

    @cached_property
    def kickoff(self) -> Array:
        """The match's time if its results give one, else the prediction's own kickoff."""
        dated = (self.of_match("state") == SCORED) | (self.of_match("deadline") != NO_TIME)
        return np.where(dated, self.of_match("time"), self.sent("kickoff"))

    @cached_property
    def made_at(self) -> Array:
        """Tell when each prediction was made: as it says, else on receipt or at kickoff, whichever came first."""
        made = self.sent("predicted_at")
        untimed = Rows(self.settlement, self.index[made == NO_TIME])
        times = untimed.received_at, untimed.kickoff
        made[made == NO_TIME] = np.where(
            np.minimum(*times) == NO_TIME, np.maximum(*times), np.minimum(*times)
        )
        return made

    @cached_property
    def recency(self) -> Array:
        """A key that sorts by `made_at`. Upcoming rows that came together sort by kickoff, replacements last."""
        made = self.made_at
        key: Array = np.minimum(made, _LAST_ORDERED_MS) << _TIE_BITS + 1
        key[made == NO_TIME] = NO_TIME
        upcoming = np.flatnonzero((self.sent("predicted_at") == NO_TIME) & (made != NO_TIME))
        rows = Rows(self.settlement, self.index.take(upcoming))
        hours_ahead = np.clip(rows.kickoff // _HOUR_MS - made.take(upcoming) // _HOUR_MS, 0, 2**_TIE_BITS - 1)
        replaces = self.settlement.rows["replaces"].take(rows.index) & (rows.kickoff != made.take(upcoming))
        key[upcoming] += replaces * 2**_TIE_BITS + hours_ahead
        return key

    @cached_property
    def watched(self) -> Array:
        """Mark the rows that the alarms heed: all but those from before their model's reset."""
        watched = np.ones(len(self), bool)
        for name, reset in self.settlement.resets.items():
            theirs = np.flatnonzero(self.model == self.settlement.models.ids.get(name, -1))
            rows = Rows(self.settlement, self.index.take(theirs))
            watched[theirs] = (
                rows.received_at > reset.at if reset.since is None else rows.made_at >= reset.since
            )
        return watched

    @cached_property
    def _probabilities(self) -> Array:
        return np.stack([self.sent(name) for name in PROBABILITIES])

    @cached_property
    def _label(self) -> Array:
        return self.sent("label")

    @cached_property
    def has_probabilities(self) -> Array:
        known: Array = ~np.isnan(self._probabilities[0])
        return known

    @cached_property
    def forecast(self) -> Array:
        """The probabilities, else the label split evenly."""
        if self.has_probabilities.all():
            return self._probabilities
        split = _EVEN_SPLIT.T.take(self._label, axis=1, mode="clip")
        return np.where(self.has_probabilities, self._probabilities, split)

    @cached_property
    def emitted(self) -> Array:
        """The label, else the set of most probable outcomes."""
        home, draw, away = (self._probabilities == self._probabilities.max(axis=0)).view(np.uint8)
        emitted: Array = np.where(self._label == NO_CODE, home + 2 * draw + 4 * away, self._label)
        return emitted

    @cached_property
    def emission(self) -> Array:
        """What the row gives the draw. A compound label gives nothing, or hedging everything would pass."""
        given: Array = np.where(self.has_probabilities, self._probabilities[DRAW], self._label == DRAW_LABEL)
        return given

    @cached_property
    def hit(self) -> Array:
        hit: Array = NAMED_BY[self.emitted, np.minimum(self.outcome, 2)]
        return hit

    @cached_property
    def market(self) -> Array:
        """The implied probabilities of the prediction's odds, else of the result's, else NaN."""
        priced = ~np.isnan(self.sent(ODDS[0]))
        odds = np.stack([self.of_match(name) for name in ODDS])
        if priced.any():
            odds = np.where(priced, np.stack([self.sent(name) for name in ODDS]), odds)
        return scores.implied_probabilities(odds)

    @cached_property
    def market_log_loss(self) -> Array:
        return scores.log_loss(self.market, self.happened)

    @cached_property
    def log_loss(self) -> Array:
        return scores.log_loss(self.forecast, self.happened)

    def score(self, name: str) -> Array:
        return self.log_loss if name == "log_loss" else scores.SCORES[name](self.forecast, self.happened)
