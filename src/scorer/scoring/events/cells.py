"""The fields of a batch of records, read into the arrays on which the validator's rules work."""

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.events import fields, values
from scorer.scoring.events.fields import GOALS, ODDS, Kind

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

    def __getitem__(self, name: str) -> Array:
        return self.numbers.get(name, self._nothing)

    def given(self, name: str) -> Array:
        if name not in self.sent:
            return self._nowhere
        sent = self.sent[name]
        return sent.is_not_null().to_numpy() if sent.has_nulls() else ~self._nowhere

    def unreadable(self, name: str) -> Array:
        return self.given(name) & ~np.isfinite(self[name]) if name in self.sent else self._nowhere

    def unfit_name(self, name: str) -> Array:
        """Mark the names that are too long or hold NUL."""
        if name not in self.names:
            return self._nowhere
        text = self.names[name]
        has_nul = text.str.contains("\0", literal=True)
        if not has_nul.any() and not (text.str.len_bytes().to_numpy() > fields.MAX_NAME_LENGTH).any():
            return self._nowhere
        return (has_nul | (text.str.len_chars() > fields.MAX_NAME_LENGTH)).fill_null(False).to_numpy()

    def score_in_outcome(self) -> list[Array]:
        """Return each side's goals where the outcome was sent as a score."""
        if "outcome" not in self.sent or not any(
            map(fields.read_score, self.sent["outcome"].unique().drop_nulls())
        ):
            return [self._nothing] * len(GOALS)
        readers = (lambda text, side=side: (fields.read_score(text) or (None, None))[side] for side in (0, 1))
        return [_floats(values.looked_up(self.sent["outcome"], read)) for read in readers]

    def _read(self, column: pl.Series) -> None:
        name = column.name
        if name in fields.NAMES:
            self.sent[name] = self.names[name] = values.as_name(column)
            return
        if name in _WORDS or not (column.dtype.is_numeric() or column.dtype.is_temporal()):
            column = values.as_text(column)
        self.sent[name] = column
        if name in _WORDS:
            self.numbers[name] = _floats(values.looked_up(column, _WORDS[name]))
        elif name in fields.TIMES:
            self.numbers[name] = _floats(values.as_time(column))
        elif name not in ODDS:
            self.numbers[name] = _floats(values.as_number(column))


def _floats(column: pl.Series) -> Array:
    return column.cast(pl.Float64).to_numpy()
