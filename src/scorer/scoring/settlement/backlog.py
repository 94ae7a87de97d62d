"""Events and actions wait here until something is read, so that many small additions are settled together."""

from collections.abc import Iterable

import polars as pl

from scorer.scoring.arrays import BATCH_ROWS
from scorer.scoring.events.fields import KINDS, Kind
from scorer.scoring.settlement.actions import Action
from scorer.scoring.settlement.settle import Settlement


class Backlog:
    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        self._waiting: dict[Kind, list[pl.DataFrame]] = {kind: [] for kind in KINDS}
        self._waiting_rows = 0

    def add(self, kind: Kind, events: pl.DataFrame) -> None:
        for some in events.iter_slices(2 * BATCH_ROWS):
            self._waiting[kind].append(some)
            self._waiting_rows += some.height + 100  # A frame has a weight of its own.
            if self._waiting_rows >= 2 * BATCH_ROWS:
                self._store_waiting()

    def act(self, actions: Iterable[Action]) -> None:
        self._settlement.act(actions)

    def settled(self) -> Settlement:
        self._store_waiting()
        self._settlement.settle()
        return self._settlement

    def _store_waiting(self) -> None:
        for kind, waiting in self._waiting.items():
            if waiting:
                self._settlement.add(kind, pl.concat(waiting, how="diagonal"))
                waiting.clear()
        self._waiting_rows = 0
