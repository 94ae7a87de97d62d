"""Each model's rows in order of a time, then of `match_id` as text."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from scorer.scoring.arrays import Array, Columns, Lists, batches, order_by
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

OFF = -NO_TIME  # The time of a row that is not on the timeline.


class Timeline:
    """A change reorders only what follows it, which for a new result is next to nothing."""

    def __init__(self, settlement: Settlement, time_of: Callable[[Rows], Array]) -> None:
        self._settlement = settlement
        self._time_of = time_of
        self._generation = 0
        self._rows = Lists(np.int32)
        self._columns = Columns({"time": (np.int64, OFF)})

    @property
    def lengths(self) -> Array:
        return self._rows.lengths

    @property
    def times(self) -> Array:
        return self._columns["time"]

    def catch_up(self) -> tuple[Array, Array]:
        """Follow the settlement. Return the models whose rows moved or were rescored, and from which position."""
        settlement = self._settlement
        self._rows.resize(len(settlement.models))
        self._columns.resize(len(settlement.predictions))
        moved, new_times = [np.empty(0, np.intp)], [np.empty(0, np.int64)]
        for index in settlement.rows_of(settlement.changed_since(self._generation)):
            rows = Rows(settlement, index)
            times = self._time_of(rows)
            rescored = (rows.of_match("rescored") > self._generation) & (times != OFF)
            differs = rescored | (times != self._columns.take("time", index))
            moved.append(index[differs])
            new_times.append(times[differs])
        self._generation = settlement.generation
        return self._move(np.concatenate(moved), np.concatenate(new_times))

    def rows(self, models: Array, starts: Array, stops: Array | None = None) -> Array:
        return self._rows.get(models, starts, stops).astype(np.intp)

    def find(self, models: Array, times: Array | int) -> Array:
        """Return the position of each model's first row at or after its time."""
        time_of = self.times.data.__getitem__
        wanted = zip(models.tolist(), np.broadcast_to(times, models.shape).tolist(), strict=True)
        positions = [
            bisect_left(self._rows.view(model).cast("i"), time, key=time_of) for model, time in wanted
        ]
        return np.array(positions, np.int64)

    def last_times(self) -> Array:
        times = np.full(len(self.lengths), NO_TIME)
        models = np.flatnonzero(self.lengths)
        times[models] = self._columns.take("time", self.rows(models, self.lengths[models] - 1))
        return times

    def _move(self, rows: Array, times: Array) -> tuple[Array, Array]:
        if not len(rows):
            return rows, rows
        predictions = self._settlement.predictions
        model_of = predictions.take("model", rows)
        earliest = np.full(len(self.lengths), OFF)
        np.minimum.at(earliest, model_of, np.minimum(times, self.times.take(rows)))
        models = np.flatnonzero(earliest != OFF)
        starts = self.find(models, earliest[models])

        joins = (self.times.take(rows) == OFF) & (times != OFF)
        joiners, joiner_models = rows[joins], model_of[joins]
        self.times[rows] = times
        sizes = self.lengths[models] - starts + np.bincount(joiner_models, minlength=len(earliest))[models]
        for batch in batches(sizes):
            some = models[batch]
            tails = self.rows(some, starts[batch])
            theirs = (joiner_models >= some[0]) & (joiner_models <= some[-1])
            tails = np.concatenate([tails[self.times.take(tails) != OFF], joiners[theirs]])
            model = predictions.take("model", tails)
            match_rank = self._settlement.match_ids.ranks(predictions.take("match_id", tails))
            tails = tails.take(order_by(model, self.times.take(tails), match_rank))
            self._rows.replace_tails(
                some, starts[batch], np.bincount(model, minlength=len(earliest))[some], tails
            )
        return models, starts
