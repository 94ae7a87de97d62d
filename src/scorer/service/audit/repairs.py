"""Fitting a repair to a history, and reading one back."""

from pathlib import Path

from scorer import clock
from scorer.errors import ScorerError
from scorer.scoring.analyses.filters import require_known
from scorer.scoring.recalibration import Calibration, fit
from scorer.scoring.rules import Rules
from scorer.service.audit.history import book_of
from scorer.service.sources import History
from scorer.service.wording import printable


def fit_history(history: History, model: str | None) -> Calibration:
    book = book_of(history, Rules(), clock.now_ms())
    if model is not None:
        require_known([model], book.settlement.models.texts.to_list(), "model", "--model")
    return fit(book, model)


def read_calibration(path: Path) -> Calibration:
    try:
        return Calibration.from_json(path.read_bytes(), str(path))
    except OSError as error:
        raise ScorerError(f"Can't read {path}: {error.strerror}.") from error


def summary(calibration: Calibration) -> str:
    return "\n".join(
        printable(f"{model}: {repair.advice}. {repair.why}") for model, repair in calibration.models.items()
    )
