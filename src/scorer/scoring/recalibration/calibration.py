"""The file that `scorer calibrate` writes, and its use."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.events.fields import LABELS, PROBABILITIES
from scorer.scoring.measures.rows import Rows
from scorer.scoring.recalibration.softmax import Terms

FORMAT_VERSION = 1

type Advice = Literal["apply", "leave"]
type _Term = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
type _Weight = Annotated[float, msgspec.Meta(gt=0, le=1)]
type _Label = Literal["home", "draw", "away", "home/draw", "home/away", "draw/away", "home/draw/away"]


class Shifts(msgspec.Struct, frozen=True):
    home: _Term
    draw: _Term
    away: _Term


class Chances(msgspec.Struct, frozen=True):
    home: _Weight
    draw: _Weight
    away: _Weight


class Period(msgspec.Struct, frozen=True):
    first: str | None
    last: str | None


class Trial(msgspec.Struct, frozen=True):
    """The repair's effect on matches that it was not fitted on."""

    fixtures: int
    period: Period
    log_loss_before: float
    log_loss_after: float
    gain: float
    interval: tuple[float, float]


class ModelRepair(msgspec.Struct, frozen=True, kw_only=True):
    advice: Advice
    why: str = ""
    fitted_on: int = 0  # Fixtures.
    walk_forward: Trial | None = None
    a: _Term = 1.0
    b: Shifts = Shifts(0, 0, 0)
    competitions: dict[str, Shifts] = {}
    labels: dict[_Label, Chances] = {}

    def repaired(self, rows: Rows) -> Array:
        """Return the rows' probabilities. They are NaN for a label that this repair has no chances for."""
        names = rows.settlement.competitions.texts
        shifts = (self.competitions.get(name, Shifts(0, 0, 0)) for name in names)
        terms = Terms(self.a, _vector(self.b), np.array([*map(_vector, shifts)]))
        by_label = np.full((8, 3), np.nan)
        for mask, label in LABELS.items():
            if chances := self.labels.get(label):  # type: ignore[call-overload]
                by_label[mask] = _vector(chances) / _vector(chances).sum()
        return np.where(
            rows.has_probabilities, terms.applied(rows.forecast, rows.competition), by_label[rows.emitted].T
        )


class Calibration(msgspec.Struct, frozen=True):
    version: int
    advice: Advice  # To apply, if that is so for any model.
    models: dict[str, ModelRepair]

    @classmethod
    def from_json(cls, data: bytes, name: str = "The calibration") -> Calibration:
        try:
            data = data.decode("utf-8-sig").encode()
            version = msgspec.json.decode(data, type=_Versioned).version
            if version > FORMAT_VERSION:
                raise ScorerError(
                    f"{name} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade the scorer."
                )
            return msgspec.json.decode(data, type=cls)
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise ScorerError(f"{name} is not a file that `scorer calibrate` wrote: {error}.") from None

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = msgspec.json.decode(self.to_json())
        return plain

    def apply(self, predictions: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
        """Repair the valid predictions of each model whose advice is to apply. The results name competitions."""
        repairs = self._for_models(predictions["model"].unique().sort().to_list())
        # Each row is given a number of its own, so that none is merged with a repeat.
        numbered = predictions.with_columns(confidence=pl.int_range(pl.len()).cast(pl.Float64))
        book = Book()
        book.add("prediction", numbered)
        book.add("result", results)
        probabilities = predictions.select(PROBABILITIES).to_numpy(writable=True).T
        for model, repair in repairs.items():
            if repair.advice == "apply":
                rows = book.select(model)
                probabilities[:, rows.index] = repair.repaired(rows)
        columns = zip(PROBABILITIES, probabilities, strict=True)
        return predictions.with_columns(pl.Series(name, values, nan_to_null=True) for name, values in columns)

    def _for_models(self, models: list[str]) -> dict[str, ModelRepair]:
        # A file with no model column is named after itself, so next season's has another name.
        if len(models) == len(self.models) == 1:
            return dict(zip(models, self.models.values(), strict=True))
        repairs = {model: self.models[model] for model in models if model in self.models}
        if models and not repairs:
            fitted, held = (", ".join(map(repr, list(names)[:10])) for names in (self.models, models))
            raise ScorerError(f"The calibration is for {fitted}, but these predictions are by {held}.")
        return repairs


class _Versioned(msgspec.Struct):
    version: int


def _vector(values: Shifts | Chances) -> Array:
    return np.array([values.home, values.draw, values.away], float)
