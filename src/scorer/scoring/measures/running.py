"""Running totals along each model's scored rows, from which every window and the drift verdict follow.

Every window is the end of a model's timeline, so its tally is the total minus the tally of what precedes it.
Totals and the drift detector are checkpointed every CHECKPOINT_ROWS rows. A change rewinds to the checkpoint
before it and replays from there: nothing is patched, and the result is that of a recount, bit for bit.
"""

import numpy as np

from scorer.scoring.alarms import drift
from scorer.scoring.arrays import CACHE_ROWS, Array, Columns, Lists, batches, positions_within, run_starts
from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.tally import WIDTH, tally
from scorer.scoring.measures.timeline import OFF, Timeline
from scorer.scoring.rules import Window
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

CHECKPOINT_ROWS = 128

# The detector as of the last closed day, and what has been staked on the day that is still open.
_DETECTOR = np.dtype(
    [("wealth", float, drift.BETS), ("firing", bool), ("day", np.int64), ("log_payoff", float, drift.BETS)],
    align=True,
)
_NO_DAY = np.iinfo(np.int64).min


class RunningTotals:
    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        self.timeline = Timeline(settlement, lambda rows: np.where(rows.scored, rows.of_match("time"), OFF))
        # Checkpoint k is the state after (k + 1) * CHECKPOINT_ROWS rows. The last is the state after all rows.
        self._tallies, self._detectors = Lists((float, WIDTH)), Lists(_DETECTOR)
        self._prefixes: dict[Window, Columns] = {}

    def catch_up(self) -> None:
        settlement, timeline = self._settlement, self.timeline
        models, changed_from = timeline.catch_up()
        for lists in (self._tallies, self._detectors):
            lists.resize(len(settlement.models))
        for prefixes in self._prefixes.values():
            prefixes.resize(len(settlement.models))
            prefixes["length"][models[changed_from < prefixes["length"][models]]] = -1
        kept = changed_from // CHECKPOINT_ROWS
        to_replay = timeline.lengths[models] - kept * CHECKPOINT_ROWS
        for batch in batches(to_replay):
            self._replay(models[batch], kept[batch])

    def starts(self, window: Window) -> Array:
        """Return the position at which each model's window begins. Undated rows, the first, are only in `all`."""
        models = np.arange(len(self.timeline.lengths))
        if window == Window():
            return np.zeros_like(models)
        earliest = NO_TIME + 1
        if window.days:
            earliest = max(
                earliest, (self._settlement.newest_finished() // DAY_MS - window.days + 1) * DAY_MS
            )
        starts = self.timeline.find(models, earliest)
        return np.maximum(starts, self.timeline.lengths - window.rows) if window.rows else starts

    def tallies(self, window: Window, keep: bool) -> Array:
        """Return each model's tally. With `keep`, what precedes the window is remembered for the next call."""
        prefixes = self._prefixes.get(window) or Columns(
            {"length": (np.int64, 0), "tally": ((float, WIDTH), 0)}
        )
        if keep:
            self._prefixes[window] = prefixes
        starts = self.starts(window)
        prefixes.resize(len(starts))
        stale = np.flatnonzero(prefixes["length"] != starts)
        whole, extra = np.divmod(starts[stale], CHECKPOINT_ROWS)
        for batch in batches(extra, CACHE_ROWS):
            models = stale[batch]
            rows = Rows(
                self._settlement, self.timeline.rows(models, whole[batch] * CHECKPOINT_ROWS, starts[models])
            )
            rest = tally(rows, np.repeat(np.arange(len(models)), extra[batch]), len(models))
            prefixes["tally"][models] = self._tallies_after(models, whole[batch]) + rest
        prefixes["length"][:] = starts
        totals: Array = self._tallies_after(np.arange(len(starts)), self._tallies.lengths) - prefixes["tally"]
        return totals

    def drift(self) -> drift.Verdict:
        """Return each model's verdict, with its newest day counted as it stands."""
        detectors = self._detectors_after(np.arange(len(self.timeline.lengths)), self._detectors.lengths)
        verdict = drift.advance(detectors["wealth"], detectors["firing"], detectors["log_payoff"])
        return verdict._replace(evidence=np.where(detectors["day"] == _NO_DAY, np.nan, verdict.evidence))

    def _tallies_after(self, models: Array, checkpoints: Array) -> Array:
        return _look_up(self._tallies, models, checkpoints, np.zeros((len(models), WIDTH)))

    def _detectors_after(self, models: Array, checkpoints: Array) -> Array:
        fresh = np.zeros(len(models), _DETECTOR)
        fresh["day"] = _NO_DAY
        return _look_up(self._detectors, models, checkpoints, fresh)

    def _replay(self, models: Array, kept: Array) -> None:
        """Recompute these models' checkpoints, but for the first `kept` of each."""
        index = self.timeline.rows(models, kept * CHECKPOINT_ROWS)
        row_counts = self.timeline.lengths[models] - kept * CHECKPOINT_ROWS
        counts = -(-row_counts // CHECKPOINT_ROWS)
        sizes = np.minimum(
            np.repeat(row_counts, counts) - positions_within(counts) * CHECKPOINT_ROWS, CHECKPOINT_ROWS
        )
        ends = sizes.cumsum()

        tallies, stakes = np.empty((len(sizes), WIDTH)), []
        for batch in batches(sizes, CACHE_ROWS):
            rows = Rows(self._settlement, index[ends[batch][0] - sizes[batch][0] : ends[batch][-1]])
            stretch = np.repeat(np.arange(len(sizes[batch])), sizes[batch])
            tallies[batch] = tally(rows, stretch, len(sizes[batch]))
            stakes.append(_stakes(rows, stretch + batch.start))

        firsts = counts.cumsum() - counts
        tallies[firsts[counts > 0]] += self._tallies_after(models, kept)[counts > 0]
        for first, count in zip(firsts[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
            tallies[first : first + count].cumsum(axis=0, out=tallies[first : first + count])
        self._tallies.replace_tails(models, kept, counts, tallies)

        detectors = self._detectors_after(models, kept)
        if stakes:
            detectors = _play(detectors, counts, *map(np.concatenate, zip(*stakes, strict=True)))
        self._detectors.replace_tails(models, kept, counts, detectors[: len(sizes)])


def _look_up(lists: Lists, models: Array, checkpoints: Array, initial: Array) -> Array:
    some = checkpoints > 0
    initial[some] = lists.get(models[some], checkpoints[some] - 1, checkpoints[some])
    return initial


def _stakes(rows: Rows, stretch: Array) -> tuple[Array, Array, Array]:
    """Return the stretch, day and log payoffs of each run of probability forecasts that shares the first two."""
    stated = np.flatnonzero(rows.has_probabilities)
    stretch, day = stretch.take(stated), rows.of_match("time").take(stated) // DAY_MS
    starts = run_starts(stretch, day)
    paid = drift.payoffs(rows.forecast.take(stated, axis=1), rows.outcome.take(stated))
    # No payoff is under 1/5 or over 5, so the product of a stretch cannot overflow.
    return (
        stretch.take(starts),
        day.take(starts),
        np.log(np.multiply.reduceat(paid, starts, axis=1).T, order="C"),
    )


def _play(detectors: Array, counts: Array, stretch: Array, day: Array, log_payoff: Array) -> Array:
    """Run all models' detectors side by side over their stakes, and return the state after each stretch."""
    owner = np.repeat(np.arange(len(counts)), counts)
    steps = np.bincount(owner.take(stretch), minlength=len(counts))
    firsts = steps.cumsum() - steps
    # With the busiest first, the models that still have a stake at any step are a leading slice.
    order = np.argsort(-steps, kind="stable")
    states, after_stake = detectors.take(order), np.empty(len(stretch), _DETECTOR)
    for step, playing in enumerate(np.bincount(positions_within(steps)).tolist()):
        state, stake = states[:playing], firsts.take(order[:playing]) + step
        closes = np.flatnonzero((state["day"] != day.take(stake)) & (state["day"] != _NO_DAY))
        closed = drift.advance(state["wealth"][closes], state["firing"][closes], state["log_payoff"][closes])
        state["wealth"][closes], state["firing"][closes], state["log_payoff"][closes] = *closed[:2], 0
        state["log_payoff"] += log_payoff.take(stake, axis=0)
        state["day"] = day.take(stake)
        after_stake.put(stake, state)
    # A stretch ends in the state after the latest stake up to its end, if its model has had one.
    last_stake = np.searchsorted(stretch, np.arange(len(owner)), side="right") - 1
    staked = last_stake >= firsts.take(owner)
    after_stretch = detectors.take(owner)
    after_stretch[staked] = after_stake.take(last_stake[staked])
    return after_stretch
