"""A store's events as they were delivered, so that adding them to another book gives the same store."""

from typing import NamedTuple

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, order_by
from scorer.scoring.settlement.predictions import Referee
from scorer.scoring.settlement.store import Place, Store, nullable


class Deliveries(NamedTuple):
    """A store's rows keep their numbers, so these can be read a slice at a time while it grows."""

    store: Store
    rows: Array
    places: Place

    @classmethod
    def of(cls, store: Store, rows: Array, with_repeat: Array | bool = True) -> Deliveries:
        """Take each row at its first place, and if it was repeated, at its last too."""
        first, last = store.places_as_received(rows)
        again = store.repeated(rows) & with_repeat
        places = (np.concatenate([one, other[again]]) for one, other in zip(first, last, strict=True))
        return cls(store, np.concatenate([rows, rows[again]]), Place(*places))

    @classmethod
    def for_export(cls, store: Store, referee: Referee) -> Deliveries:
        """Take every event in order of place. A repeat is left out unless it can change a verdict."""
        rows = np.arange(len(store))
        every = cls.of(store, rows, _reordered(store, referee) | (store.take("covered", rows) > 0))
        order = order_by(*every.places, every.rows)
        return cls(store, every.rows.take(order), Place(*(each.take(order) for each in every.places)))

    @property
    def size(self) -> int:
        return len(self.rows)

    def frame(self, start: int = 0, stop: int | None = None) -> pl.DataFrame:
        places = {name: nullable(values[start:stop]) for name, values in self.places._asdict().items()}
        return self.store.frame(self.rows[start:stop]).with_columns(**places)


def _reordered(store: Store, referee: Referee) -> Array:
    """Mark the rivals that their repeats put in another order."""
    every = np.arange(len(store))
    rows = every[store.rivals(every)]
    rivalry, (first, last) = store.rivalry(rows), store.places(rows)
    others = [last, referee.ranking_places(rows)[1]] if store.kind == "prediction" else [last]
    by_first = order_by(rivalry, *first, rows)
    moved = np.any([order_by(rivalry, *place, rows) != by_first for place in others], axis=0)
    return np.isin(store.rivalry(every), rivalry.take(by_first[moved]))
