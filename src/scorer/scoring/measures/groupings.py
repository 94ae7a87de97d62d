"""Ways to put predictions in groups. Timelines and alarms work on any of them."""

from typing import Protocol

import numpy as np

from scorer.scoring.arrays import Array, run_starts
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement

NO_GROUP = -1


class Grouping(Protocol):
    """Groups are numbered from 0, and keep their numbers."""

    def __len__(self) -> int: ...

    def of(self, rows: Rows) -> Array:
        """Return each row's group, or NO_GROUP."""


class ByModel:
    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement

    def __len__(self) -> int:
        return len(self._settlement.models)

    def of(self, rows: Rows) -> Array:
        return rows.sent("model")


class ByCompetition:
    """A group is one model's rows in one named competition."""

    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        self._pairs = np.empty(
            0, np.int64
        )  # By group: the model in the high half, the competition in the low.
        self._order = np.empty(0, np.intp)

    def __len__(self) -> int:
        return len(self._pairs)

    def of(self, rows: Rows) -> Array:
        pairs = rows.model.astype(np.int64) << 32 | rows.competition
        present = np.sort(pairs)
        present = present.take(run_starts(present))
        new = present[~np.isin(present, self._pairs, assume_unique=True)]
        if len(new):
            self._pairs = np.concatenate([self._pairs, new])
            self._order = self._pairs.argsort()
        groups = self._order.take(self._pairs.searchsorted(pairs, sorter=self._order))
        return np.where(rows.competition == self._settlement.unknown, NO_GROUP, groups).astype(np.int32)

    def models(self, groups: Array) -> Array:
        models: Array = self._pairs.take(groups) >> 32
        return models

    def names(self, groups: Array) -> list[str]:
        return self._settlement.competitions.decode(self._pairs.take(groups) & 0xFFFF_FFFF).to_list()
