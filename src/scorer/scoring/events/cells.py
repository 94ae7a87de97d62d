"""The fields of a batch of records, read into the arrays on which the validator's rules work."""

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.events import fields, values
from scorer.scoring.events.fields import GOALS, ODDS, Kind
from scorer.scoring.events.schema import absent

_WORDS = {"label": fields.read_label, "outcome": fields.read_outcome, "status": fields.read_status}


class Cells:
    """A name is a text. Every other field is a float, even a time or a word's code, and NaN if absent or unreadable.

    The rules run in NumPy because planning them in Polars costs milliseconds, however few the records.
    """

    def __init__(self, kind: Kind, raw: pl.DataFrame) -> None:
        self.height = raw.height
        self.sent: dict[str, pl.Series] = {}  # Only the fields that some record has.
        self.names: dict[str, pl.Series] = {}
        self.numbers: dict[str, Array] = {}
        self._nothing, self._nowhere = np.full(raw.height, np.nan), np.zeros(raw.height, bool)
        for column in raw.get_columns():
            if column.name in fields.FIELDS[kind] and column.null_count() < raw.height:
                self._read(column)
        if self.sent.keys() >= set(ODDS):
            odds = values.as_odds(*(self.sent[name] for name in ODDS))
            self.numbers |= {prices.name: prices.to_numpy() for prices in odds}
        if self.names.keys() >= {"model", "model_version"}:
            model = self.names["model"]
            self.names["model"] = (model + "@" + self.names["model_version"]).fill_null(model)
        self.unfit = {name: values.unfit_names(text) for name, text in self.names.items()}

    def __getitem__(self, name: str) -> Array:
        return self.numbers.get(name, self._nothing)

    def given(self, name: str) -> Array:
        if name not in self.sent:
            return self._nowhere
        sent = self.sent[name]
        return sent.is_not_null().to_numpy() if sent.has_nulls() else ~self._nowhere

    def unreadable(self, name: str) -> Array:
        return self.given(name) & ~np.isfinite(self[name]) if name in self.sent else self._nowhere

    def fit_names(self, name: str) -> pl.Series:
        """Return a field's names, with null for any that is too long or holds NUL."""
        if name not in self.names:
            return absent(name, pl.String(), self.height)
        unfit = self.unfit[name]
        return self.names[name].set(pl.Series(unfit), None) if unfit.any() else self.names[name]

    def score_in_outcome(self) -> list[Array]:
        """Return each side's goals where the outcome was sent as a score."""
        if "outcome" not in self.sent or not any(
            map(fields.read_score, values.distinct(self.sent["outcome"]))
        ):
            return [self._nothing] * len(GOALS)
        readers = (lambda text, side=side: (fields.read_score(text) or (None, None))[side] for side in (0, 1))
        return [_floats(values.looked_up(self.sent["outcome"], read)) for read in readers]

    def _read(self, column: pl.Series) -> None:
        name = column.name
        if name in fields.NAMES:
            self.sent[name] = self.names[name] = values.once_a_run(values.as_name, column)
            return
        if name in _WORDS or not (column.dtype.is_numeric() or column.dtype.is_temporal()):
            column = values.once_a_run(values.as_text, column)
        self.sent[name] = column
        if name in _WORDS:
            self.numbers[name] = _floats(values.looked_up(column, _WORDS[name]))
        elif name in fields.TIMES:
            self.numbers[name] = _floats(values.once_a_run(values.as_time, column))
        elif name not in ODDS:
            self.numbers[name] = _floats(values.as_number(column))


def _floats(column: pl.Series) -> Array:
    return column.cast(pl.Float64).to_numpy()
