"""`scorer.calibrate`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack, cast

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events.fields import PROBABILITIES
from scorer.scoring.recalibration import Calibration
from scorer.service.api.arguments import SourceOptions, Sources, history_of, naming_arguments
from scorer.service.api.frames import PandasFrame, as_polars
from scorer.service.audit.repairs import fit_history, read_calibration, summary


@dataclass(frozen=True, repr=False)
class Repair:
    """The content of a file that `scorer calibrate` writes."""

    calibration: Calibration

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Repair:
        return cls(read_calibration(Path(path)))

    @property
    def advice(self) -> str:
        """`apply`, or `leave` if no model gains enough."""
        return self.calibration.advice

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_bytes(self.calibration.to_json())

    def to_dict(self) -> dict[str, Any]:
        return self.calibration.to_dict()

    def apply[F: pl.DataFrame | PandasFrame](self, frame: F, **options: Unpack[SourceOptions]) -> F:
        """Return a copy with repaired probabilities, from 0 to 1, in the columns that held them.

        A frame of labels gains p_home, p_draw and p_away. A model whose advice is `leave` keeps its forecasts.
        """
        rows = as_polars(frame)
        with naming_arguments():
            history = history_of(rows, None, options)
            for reject in history.rejects.filter(kind="prediction").head(1).iter_rows(named=True):
                raise ScorerError(f"Row {reject['line']:,} of the frame, counting from 1: {reject['detail']}")
            repaired = self.calibration.apply(history.predictions, history.results)
        if repaired["offset"].is_duplicated().any():
            raise ScorerError(
                "The frame has several models' forecasts in a row. Name one model's columns with `map`."
            )
        lines = pl.DataFrame({"offset": pl.int_range(1, rows.height + 1, eager=True)})
        by_line = lines.join(repaired, on="offset", how="left", maintain_order="left")
        (taken,) = history.columns.values()
        names = {name: taken[name] if taken.get(name) in rows.columns else name for name in PROBABILITIES}
        if isinstance(frame, pl.DataFrame):
            return cast(F, frame.with_columns(by_line[name].alias(column) for name, column in names.items()))
        return cast(F, frame.assign(**{column: by_line[name].to_numpy() for name, column in names.items()}))

    def __repr__(self) -> str:
        return summary(self.calibration)


def calibrate(
    predictions: Sources,
    results: Sources | None = None,
    *,
    model: str | None = None,
    **options: Unpack[SourceOptions],
) -> Repair:
    """Fit a repair for one model or for each, as `scorer calibrate` does. The arguments are those of `audit`."""
    with naming_arguments():
        return Repair(fit_history(history_of(predictions, results, options), model))
