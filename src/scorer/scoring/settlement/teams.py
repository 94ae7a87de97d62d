"""Whether a prediction and a result name the same teams."""

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, Names


class Teams:
    """Names are compared without case or spaces. Each argument is a pair of arrays of ids: home, then away."""

    def __init__(self) -> None:
        self.names = Names(optional=True)
        self._plain = Names(optional=True)
        self._plain_of_name = np.zeros(1, np.int32)

    def swapped(self, predicted: list[Array], played: list[Array]) -> Array:
        home, away, true_home, true_away = map(self._plain_ids, (*predicted, *played))
        swapped: Array = (home == true_away) & (away == true_home) & (home != away)
        return swapped

    def strangers(self, predicted: list[Array], played: list[Array]) -> Array:
        """Mark where all four are named, and no name on one side is part of a name on the other."""
        ours, theirs = (
            [pl.lit(self._plain.decode(self._plain_ids(ids))) for ids in side] for side in (predicted, played)
        )
        alike = (
            one.str.contains(other, literal=True) | other.str.contains(one, literal=True)
            for one in ours
            for other in theirs
        )
        return pl.select(~pl.any_horizontal(alike)).to_series().fill_null(False).to_numpy()

    def _plain_ids(self, ids: Array) -> Array:
        if len(self.names) > len(self._plain_of_name):
            new = self.names.texts[len(self._plain_of_name) :].str.to_lowercase().str.replace_all(r"\s", "")
            self._plain_of_name = np.concatenate([self._plain_of_name, self._plain.encode(new)])
        return self._plain_of_name.take(ids)
