"""Which models are still at work. Only they raise alarms."""

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, Columns, batches
from scorer.scoring.events.fields import DAY_MS, RETRACTED
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

ACTIVE_DAYS = 30
LEFT_AFTER_DAYS = 180  # Longer than any summer break.
WITNESSES = 10


def families(models: pl.Series) -> pl.Series:
    """The versions of a model are one family."""
    return models.str.replace("@[^@]*$", "")


def present_time(settlement: Settlement) -> int:
    """Tell how far the season has surely come: to its tenth newest finished match, so that no stray result moves it.

    An undated result has only its receipt, and an old file may be sent at any time, so those count once a day.
    Every replica holds every result, and so gives the same answer.
    """
    finished, matches = settlement.finished(), settlement.matches
    times = matches.take("time", finished)
    dated = (matches.take("deadline", finished) != NO_TIME) | (
        matches.take("reported_at", finished) != NO_TIME
    )
    receipt_days = np.unique(times[~dated & (times != NO_TIME)] // DAY_MS) * DAY_MS
    return max(_tenth_newest(times[dated]), _tenth_newest(receipt_days))


def _tenth_newest(times: Array) -> int:
    return int(np.partition(times, -WITNESSES)[-WITNESSES]) if len(times) >= WITNESSES else NO_TIME


class Activity:
    """When each model last made a prediction, in any state, or had a match scored."""

    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        self._generation = 0
        self._models = Columns({"last": (np.int64, NO_TIME), "row": (np.int64, -1)})
        self._present = NO_TIME
        self._stopped_at: int | None = None

    def catch_up(self) -> None:
        settlement = self._settlement
        self._models.resize(len(settlement.models))
        fallen = np.zeros(self._models.size, bool)
        for index in settlement.rows_of(settlement.changed_since(self._generation)):
            fallen[self._take_in(index)] = True
        if fallen.any():
            self._models["last"][fallen] = NO_TIME
            theirs = np.flatnonzero(fallen.take(settlement.predictions["model"]))
            for batch in batches(np.ones(len(theirs), np.int32)):
                self._take_in(theirs[batch])
        self._generation, self._present = settlement.generation, present_time(settlement)
        if self._stopped_at is not None:
            self._present = self._stopped_at

    def stop_at_last_model(self) -> None:
        """Take the time when a model was last at work for the present, from now on."""
        self._present = self._stopped_at = int(self._models["last"].max(initial=NO_TIME))

    def active(self) -> Array:
        recent = self._models["last"] >= self._present - ACTIVE_DAYS * DAY_MS
        active: Array = recent & self._settlement.present
        return active

    def has_left(self, models: Array, last_times: Array) -> Array:
        """Mark the competitions, given each one's model and last time, that the model has long gone on without."""
        horizon = np.minimum(self._models.take("last", models), self._present) - LEFT_AFTER_DAYS * DAY_MS
        left: Array = (last_times < horizon) & (last_times != NO_TIME)
        return left

    def _take_in(self, index: Array) -> Array:
        """Return the models whose last row has moved back in time, which leaves their last time unknown."""
        rows, last, last_row = Rows(self._settlement, index), self._models["last"], self._models["row"]
        times = np.maximum(rows.made_at, np.where(rows.scored, rows.of_match("time"), NO_TIME))
        times[rows.state == RETRACTED] = NO_TIME
        moved_back = (last_row.take(rows.model) == index) & (times < last.take(rows.model))
        np.maximum.at(last, rows.model, times)
        newest = times == last.take(rows.model)
        last_row[rows.model[newest]] = index[newest]
        models: Array = rows.model[moved_back]
        return models[~np.isin(models, rows.model[newest])]
